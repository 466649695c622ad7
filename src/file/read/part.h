/* Cuts the data of one file into records, unpacks the compressed ones, and finds its way past damage. */
#pragma once

#include <zstd.h>

#include "file/read/stream.h"
#include "file/recording.h"

struct part {
	const struct recording *recording;
	const char *path;
	uint16_t index;
	struct stream stream;
	uint64_t promised_end; /* where the header says that the data ends; 0 if it does not say */

	/* All compressed records of a file are pieces of one zstd stream. */
	ZSTD_DStream *decoder;
	struct stream unpacked;
	ZSTD_inBuffer payload;
	uint64_t payload_offset;
	bool undecodable;
};

/* `record->data` is NULL after the last record. A compressed record comes before those in it. */
MUST_CHECK enum sift_status part_next(struct part *part, struct record *record, struct sift_error *err);
void part_close(struct part *part);
