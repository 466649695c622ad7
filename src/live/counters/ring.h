/* The buffers that the kernel writes an event's records and its trace into. A zeroed ring is not mapped. */
#pragma once

#include <linux/perf_event.h>

#include "base/out.h"
#include "file/record.h"

struct ring {
	struct perf_event_mmap_page *page; /* the records follow it */
	size_t size;
	int fd; /* of the event that owns it */
	uint8_t *aux;
	size_t aux_size;
	uint64_t peeked; /* up to this position */
	uint64_t taken;	 /* the same in a buffer that is overwritten, where the kernel keeps no tail */
	bool aux_overwritten;
	bool late;	 /* its events were opened after the header was written */
	bool overflowed; /* its trace did, by the last look */
};

/* Sizes are powers of two. In a buffer that is `overwritten`, the kernel does not wait for the reader. */
MUST_CHECK enum sift_status ring_map(struct ring *ring, int fd, size_t size, bool overwritten, struct sift_error *err);
MUST_CHECK enum sift_status ring_map_aux(struct ring *ring, size_t size, bool overwritten, struct sift_error *err);
void ring_unmap(struct ring *ring);

/* Moves all waiting records to the end of `into`. */
void ring_take(struct ring *ring, struct out *into);
/* The same for a ring that is written backward, while its output is paused. The oldest comes first. */
void ring_take_backward(struct ring *ring, struct out *into);
/* Copies the waiting records of one type that it has not copied before, and leaves them waiting. */
void ring_peek(struct ring *ring, uint32_t type, struct out *into);
/* The same as ring_take() for the trace; gives the position in the trace of what was moved. */
uint64_t ring_take_aux(struct ring *ring, struct out *into);

/* Whether this word of a record's body names its event. The event's samples must start with an identifier. */
static inline bool is_id_word(uint32_t type, size_t index, size_t count)
{
	if (type == RECORD_SAMPLE)
		return index == 0;
	bool throttles = type == RECORD_THROTTLE || type == RECORD_UNTHROTTLE;
	return index + 1 == count || (type == RECORD_LOST && index == 0) || (throttles && (index == 1 || index == 2));
}

/* Walks records that ring_take() gave. */
bool next_taken_record(struct cursor *in, struct record *record);

static inline struct cursor taken_records(const struct out *taken)
{
	return cursor_over((struct span){ (const uint8_t *)taken->data, taken->size }, HOST_BIG_ENDIAN);
}
