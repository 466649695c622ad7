/*
 * Blocks that wait for their turn. Their records leave in slices of time, and in the order of arrival where times are
 * equal. When too many wait, as in a file without round markers, blocks are evicted and read again when they are due:
 * from the recording itself, or from a temporary file if it is compressed or comes through a pipe.
 */
#pragma once

#include "base/heap.h"
#include "engine/block.h"

enum { ORDER_MEMORY_LIMIT = 32 << 20 };

/* Zeroed but for its first three members, it is empty. */
struct order {
	struct pool *pool;
	const struct scan_rules *rules;
	size_t memory_limit;

	struct heap waiting; /* by the time of the next record, then by arrival */
	struct heap evicted; /* those whose reload has not begun */
	uint64_t arrivals;
	uint64_t latest; /* the largest time that waits */
	size_t memory;	 /* of the waiting blocks that are loaded */
	size_t reloading;
	uint64_t span; /* of time, that a slice is likely to need */

	int spill_fd; /* 0 until it is needed */
	uint64_t spill_size;
	VEC(uint32_t) region_users; /* the evicted blocks in each part of that file */
};

/* Takes the block over. */
MUST_CHECK enum sift_status order_add(struct order *order, struct block *block, struct sift_error *err);
/*
 * The next records up to and including time `limit`, of about this weight; none if none is due. Each piece holds its
 * block, after a failure too.
 */
MUST_CHECK enum sift_status order_next_slice(struct order *order, uint64_t limit, size_t weight, piece_list *slice,
					     struct sift_error *err);
/* The pool must be closed. */
void order_free(struct order *order);
