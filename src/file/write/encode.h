/*
 * Writes records from the structures that the parsers fill. A record other than a sample ends in the trailer that
 * `stamp` describes.
 */
#pragma once

#include "file/sample.h"
#include "file/sideband.h"
#include "file/write/packer.h"

enum { AUXTRACE_RECORD_SIZE = 48 };

struct trailer {
	const struct attr *attr; /* says which fields there are */
	uint64_t id, time;
	int32_t pid, tid, cpu;
};

void pack_trailer(struct packer *packer, const struct trailer *stamp);
/* MMAP2. `misc` holds the mode. */
void pack_mmap(struct packer *packer, const struct mmap_record *mmap, uint16_t misc, const struct trailer *stamp);
void pack_comm(struct packer *packer, const struct comm_record *comm, uint16_t misc, const struct trailer *stamp);
void pack_ksymbol(struct packer *packer, const struct ksymbol_record *ksymbol, const struct trailer *stamp);
/* Feature 2 is a series of these records too. */
void pack_build_id(struct packer *packer, const struct build_id_record *build_id);
/* The AUXTRACE record; the caller appends the piece's bytes. */
void pack_aux_piece(struct packer *packer, const struct aux_piece *piece);
/* The fields that `attr` asks for. Branch flags must already lie as the packer's byte order has them. */
void pack_sample(struct packer *packer, const struct attr *attr, const struct sample *sample);
