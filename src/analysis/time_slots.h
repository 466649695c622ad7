/*
 * Samples summed by stack and by slot of time. The slots widen as the recording goes on, so that their number does not
 * follow that of the samples. Each starts at a multiple of its width, so the sums do not depend on the samples' order.
 */
#pragma once

#include "base/vec.h"

enum { MOST_TIME_SLOTS = 800 };

struct time_slot {
	uint64_t time; /* its start, or NO_TIME */
	uint64_t samples, period;
	uint32_t stack;
};

/* Zeroed, it is empty. */
struct time_slots {
	VEC(struct time_slot) list; /* a stack and time may stand more than once */
	VEC(size_t) latest;	    /* by stack: an index plus one */
	uint64_t width;
	size_t tidy_count; /* of the list, when each last stood once */
};

/* The least of 1, 5, 10, 50 and so on that cuts the duration into no more than MOST_TIME_SLOTS. */
uint64_t time_slot_width(uint64_t duration);

/* `duration` is that of the samples so far, with this one. False when memory runs out. */
MUST_CHECK bool time_slots_add(struct time_slots *slots, struct time_slot sample, uint64_t duration);
void time_slots_free(struct time_slots *slots);
