/*
 * Records waiting for their turn: they leave by time, and in the order of arrival where times are equal. When too many
 * wait, as in a file without round markers, they move to a temporary file in sorted runs, so memory stays bounded.
 */
#pragma once

#include "base/heap.h"
#include "file/event.h"
#include "file/read/stream.h"
#include "file/sample.h"

struct timed_record {
	struct record record;
	const struct event *event;
	struct record_stamp stamp;
};

struct spilled_run {
	struct stream stream;
	struct timed_record head; /* its data is NULL if it has yet to be read */
	size_t left;
};

struct order {
	struct chunk_pool *chunks;
	size_t memory_limit;

	VEC(struct timed_record) waiting;
	struct heap rises; /* by time: the next record of each stretch of `waiting` in which times rise */
	size_t memory;	   /* that the waiting records keep alive */
	uint64_t latest;   /* the largest time that waits */

	int spill_fd; /* 0 until it is needed */
	uint64_t spill_size;
	VEC(struct spilled_run) runs; /* oldest first */
};

enum { ORDER_MEMORY_LIMIT = 48 << 20 };

MUST_CHECK enum sift_status order_add(struct order *order, const struct timed_record *record, struct sift_error *err);

typedef enum sift_status order_receiver(void *context, const struct timed_record *record, struct sift_error *err);
/* Hands over all records up to and including time `limit`. */
MUST_CHECK enum sift_status order_flush(struct order *order, uint64_t limit, order_receiver *receive, void *context,
					struct sift_error *err);
void order_free(struct order *order);
