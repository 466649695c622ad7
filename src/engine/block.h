/*
 * A block is up to 64 KiB of kernel records that follow one another in a file, with an index by time. Ordering and
 * batching deal in blocks and parts of them, so a plain sample is touched only by the threads that scan and resolve it.
 */
#pragma once

#include "base/pool.h"
#include "file/read/part.h"
#include "file/sample.h"

struct stamp {
	uint64_t time;
	uint16_t offset, event;
	/* In a block: how many serial records come before. After a merge: the index of the piece. */
	uint16_t tag;
	/* It changes the machine, or depends on the records before it, and so passes through the sequencer. */
	bool serial;
	bool orphan; /* a sample whose id no event has */
};

typedef VEC(struct stamp) stamp_list;

/* Only the sequencer's thread holds and releases one. */
struct block {
	struct job reload; /* first, as the pool points here */
	uint64_t number;   /* in the order of arrival */
	struct record first;
	uint32_t size, count, samples, users;
	uint32_t next; /* the first stamp that has yet to be delivered */
	bool untimed;  /* its records take effect as they arrive */
	bool has_ties; /* of time */
	uint64_t first_time, last_time;
	struct stamp *stamps; /* by time, then by offset; NULL while the block is evicted */

	/* Where its bytes can be read again. */
	int fd; /* -1 if nowhere */
	uint64_t position;
	struct order *owner;
	bool reloading;
	int failure; /* of the reload, as errno */
};

/* Some of a block's stamps. */
struct piece {
	struct block *block;
	uint32_t first, end;
};

typedef VEC(struct piece) piece_list;

/* What a scan must know beside the events. */
struct scan_rules {
	const struct recording *recording;
	bool file_order;
	bool serial_samples; /* all are */
	bool joins_deferred; /* samples wait for the rest of their call chain */
};

/* In place, as a copy of the result would wait for its narrow stores. */
static inline void block_record(const struct block *block, struct stamp stamp, struct record *record)
{
	*record = block->first;
	record->offset += block->first.unpacked ? 0 : stamp.offset;
	record_read_header(record, (struct span){ block->first.data + stamp.offset, block->size - stamp.offset });
}

static inline uint32_t serial_count(const struct piece *piece)
{
	const struct stamp *last = &piece->block->stamps[piece->end - 1];
	return (uint32_t)(last->tag + last->serial - piece->block->stamps[piece->first].tag);
}

/* The work in one of its records, in bytes of a plain sample. */
uint32_t block_record_weight(const struct block *block);
void block_release(struct block *block);
/* Frees its bytes and stamps. */
void block_unload(struct block *block);
/* Makes its stamps anew from its bytes. False when memory runs out. If the bytes have changed, it gets fewer. */
MUST_CHECK bool block_index(struct block *block, const struct scan_rules *rules);

/* Zeroed, it has no open block. */
struct block_builder {
	struct block open;
	stamp_list stamps, scratch;
};

/* Gives a block in `closed` if the record starts another. This and the next give false when memory runs out. */
MUST_CHECK bool builder_add(struct block_builder *builder, const struct scan_rules *rules, const struct record *record,
			    struct block **closed);
/* `closed` becomes NULL if no block was open. */
MUST_CHECK bool builder_close(struct block_builder *builder, struct block **closed);
void builder_free(struct block_builder *builder);

void sort_pieces_by_arrival(struct piece *pieces, size_t count);
/* Sorts the pieces by arrival, and lists their stamps in the order of delivery. False when memory runs out. */
MUST_CHECK bool merge_pieces(struct piece *pieces, size_t count, bool only_serial, stamp_list *merged,
			     stamp_list *scratch);
