/*
 * Turns stretches back into the kernel's sched_switch and sched_waking events, from which Perfetto draws its CPUs and
 * its threads' states. A state lasts there until the thread's next event, so the events of a wait are held until it is
 * over. If any of it proves unknown, the thread leaves in a state that means nothing, and is not woken.
 */
#pragma once

#include "export/perfetto/threads.h"

/* A stretch, and where it lies. */
struct placed_stretch {
	struct stretch stretch;
	uint64_t start, end;
	int32_t cpu, waker_cpu;
};

/* Zeroed but for `packets`, it has seen nothing. */
struct switches {
	struct packets *packets;
	VEC(struct switching_thread) threads; /* by number */
	VEC(struct switching_cpu) cpus;
	uint64_t last_time;
};

/*
 * Takes a thread's next stretch. `on_cpu` tells whether it is shown on a CPU. One that is running is not, if its CPU
 * was not recorded or is taken until later.
 */
MUST_CHECK bool switches_add(struct switches *switches, const struct trace_thread *thread,
			     const struct placed_stretch *placed, bool *on_cpu);
void switches_finish(struct switches *switches);
void switches_free(struct switches *switches);
