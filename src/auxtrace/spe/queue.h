/* The trace buffers of one CPU or thread, read a window at a time, so that memory does not follow their size. */
#pragma once

#include "auxtrace/spe/decoder.h"
#include "base/error.h"
#include "base/vec.h"
#include "file/read/watched_file.h"

struct spe_buffer {
	int fd;
	struct watched_file *watched; /* or NULL */
	bool spooled;		      /* it lies in a temporary file, which may forget it once it is read */
	uint32_t size;
	uint64_t position; /* in `fd` */
	uint64_t offset;   /* in the recording */
};

struct spe_queue {
	uint32_t index;
	int32_t cpu, tid; /* -1 for any */

	struct spe_record next; /* after spe_queue_advance() has found one */
	uint64_t key;		/* the largest timestamp so far */
	bool waiting;		/* `next` has yet to be delivered */

	VEC(struct spe_buffer) buffers;
	size_t buffers_done;
	uint8_t *window;
	struct spe_input input;
	struct spe_decoder decoder;
};

void spe_queue_init(struct spe_queue *queue, uint32_t index, int32_t cpu, int32_t tid);
void spe_queue_free(struct spe_queue *queue);

/* Decodes the next record and sets `waiting`. A queue that has run dry goes on when it gets another buffer. */
MUST_CHECK enum sift_status spe_queue_advance(struct spe_queue *queue, struct sift_error *err);

/*
 * Queues with a record waiting, the smallest key first. Keys are often equal, and their order then depends on how the
 * heap is kept, so it is kept in the way that gives perf's order.
 */
struct spe_heap {
	VEC(struct spe_queue *) queues;
};

MUST_CHECK bool spe_heap_push(struct spe_heap *heap, struct spe_queue *queue);
/* The heap is not empty. */
struct spe_queue *spe_heap_pop(struct spe_heap *heap);
