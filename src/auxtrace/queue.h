/*
 * The trace buffers of one CPU or thread. They are decoded a page of records at a time, the next page by a worker while
 * this one is merged, so that memory does not follow their size.
 */
#pragma once

#include "auxtrace/decoder.h"
#include "base/pool.h"
#include "file/read/stream.h"

struct aux_buffer {
	int fd;
	struct watched_file *watched; /* or NULL */
	bool spooled;		      /* it lies in a temporary file, which may forget it once it is read */
	uint32_t size;
	uint64_t position; /* in `fd` */
	uint64_t offset;   /* in the recording */
};

struct aux_page {
	struct chunk *chunk; /* holds the two arrays */
	struct aux_record *records;
	uint8_t *payloads;
	uint32_t count, room;
};

struct aux_queue {
	struct job job; /* first, as the pool points here */
	const struct aux_decoder *decoder;
	const void *trace;
	void *stream;
	uint32_t index;
	int32_t cpu, tid; /* -1 for any */

	struct aux_page page;
	uint32_t next; /* in the page; the queue has run dry if there is no such record */
	uint64_t key;  /* the largest timestamp up to that record */

	/* The job's own, while `coming` has a chunk. */
	struct aux_page coming;
	VEC(struct aux_buffer) buffers;
	size_t buffers_done;
	uint8_t *window;
	struct aux_input input;
	enum sift_status status;
	struct sift_error *error;
};

MUST_CHECK bool aux_queue_add_buffer(struct aux_queue *queue, struct pool *pool, struct aux_buffer buffer);
/* Starts on the next page, of at most `room` records, unless that is under way. False when memory runs out. */
MUST_CHECK bool aux_queue_decode_ahead(struct aux_queue *queue, struct pool *pool, uint32_t room);
/* Goes on to that page. The caller takes the chunk of the last one away first. */
MUST_CHECK enum sift_status aux_queue_turn_page(struct aux_queue *queue, struct pool *pool, uint32_t room,
						struct sift_error *err);
/* The pool must be closed. */
void aux_queue_free(struct aux_queue *queue);

static inline bool aux_queue_has_record(const struct aux_queue *queue)
{
	return queue->next < queue->page.count;
}

/*
 * Queues with a record waiting, the smallest key first. Keys are often equal, and their order then depends on how the
 * heap is kept, so it is kept in the way that gives perf's order.
 */
struct aux_heap {
	VEC(struct aux_queue *) queues;
};

MUST_CHECK bool aux_heap_push(struct aux_heap *heap, struct aux_queue *queue);
/* The heap is not empty. */
struct aux_queue *aux_heap_pop(struct aux_heap *heap);
