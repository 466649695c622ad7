/*
 * The records of a recording in the order of arrival: kernel records as blocks, the recorder's own one by one.
 *
 * Workers scan segments of a file ahead of the reader. Each guesses where its segment's first record starts, and its
 * result counts only if the reader arrives at that very byte. Wherever there is none, as in a pipe, at damage or at an
 * unusual record, the reader goes on by itself.
 */
#pragma once

#include "engine/block.h"
#include "file/read/reader.h"

/* With neither a block nor data it is the end. */
struct arrival {
	struct block *block;
	struct record record;
};

/* Its owner holds each record's chunk, and each block. */
struct arrivals {
	struct block_builder builder;
	VEC(struct arrival) list;
	size_t taken;
};

/* Zeroed but for its first three members, it is at the start. */
struct scan {
	struct reader *reader;
	struct pool *pool;
	const struct scan_rules *rules;

	struct arrivals arrivals;
	struct chunk *last_chunk; /* of the record that was given last */
	struct segment *first, *last;
	uint32_t segment_count;
	VEC(uint64_t) planned; /* by part: where its next segment starts */
	uint64_t usual_bytes;  /* read since the last unusual record */
	bool ended;
};

/* A block is the caller's to release. A record is valid until the next call. */
MUST_CHECK enum sift_status scan_next(struct scan *scan, struct arrival *arrival, struct sift_error *err);
/* Whether there is something to give without reading. */
bool scan_has_more(const struct scan *scan);
/* Before the events or the rules change. */
void scan_forget_segments(struct scan *scan);
/* The pool must be closed. */
void scan_free(struct scan *scan);
