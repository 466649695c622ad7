/* Where a run's time goes, phase by phase. For one thread. */
#pragma once

#include "base/out.h"

enum phase { PHASE_OPEN, PHASE_READ, PHASE_ANALYSE, PHASE_PRINT, PHASE_SAVE, PHASE_COUNT };

struct phase_time {
	uint64_t wall, cpu; /* in nanoseconds; the second of all threads */
	uint64_t own;	    /* the CPU time of the timing thread */
};

/* Zeroed, it has not started. */
struct timings {
	struct phase_time phases[PHASE_COUNT], start;
	enum phase phase;
	uint64_t shared; /* what the timing thread has spent, while reading, on work that any worker could have done */
	uint32_t jobs;
};

uint64_t thread_cpu_time(void);
/* Ends the phase under way. `timings` may be NULL. */
void timings_enter(struct timings *timings, enum phase phase);
void print_timings(struct out *out, struct timings *timings);
