/*
 * Samples summed by stack and by slot of time. The slots widen as the recording goes on, and each starts at a multiple
 * of its width, so it lies within one slot of the final width. What memory cannot hold waits in a scratch file.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum { MOST_TIME_SLOTS = 800, MOST_SLOTS_IN_MEMORY = 1 << 18 };

struct time_slot {
	uint64_t time; /* its start, or NO_TIME */
	uint64_t samples, period;
	uint64_t stack;
};

/* Zeroed, it is empty. A stack and time may stand in it more than once. */
struct time_slots {
	VEC(struct time_slot) list;
	VEC(uint32_t) latest; /* by stack: an index plus one */
	uint64_t width;
	uint64_t spilled_lists;
	int fd; /* open once a list is spilled */
};

/* The least of 1, 5, 10, 50 and so on that cuts the duration into no more than MOST_TIME_SLOTS. */
uint64_t time_slot_width(uint64_t duration);

/* `duration` is that of the samples so far, with this one. */
MUST_CHECK enum sift_status time_slots_count(struct time_slots *slots, struct time_slot sample, uint64_t duration,
					     struct sift_error *err);
/* The same for a stretch that began at `start`, whose period is spread over the slots that it spans. */
MUST_CHECK enum sift_status time_slots_spread(struct time_slots *slots, uint64_t start, struct time_slot sample,
					      uint64_t duration, struct sift_error *err);
/* Adds a finished slot. */
MUST_CHECK enum sift_status time_slots_put(struct time_slots *slots, struct time_slot slot, struct sift_error *err);

typedef enum sift_status slot_callback(void *context, struct time_slot slot, struct sift_error *err);
MUST_CHECK enum sift_status time_slots_each(const struct time_slots *slots, slot_callback *take, void *context,
					    struct sift_error *err);
void time_slots_free(struct time_slots *slots);
