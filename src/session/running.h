/*
 * Which thread runs on a CPU, by its switch records. A pipe may bring a CPU's trace long after them, so they are kept
 * until the trace has caught up.
 */
#pragma once

#include "base/vec.h"

enum { MAX_KEPT_SWITCHES = 1 << 16 }; /* per CPU; older ones take effect early */

struct task_switch {
	uint64_t counter;
	int32_t pid, tid;
};

struct running {
	int32_t pid, tid; /* -1 if unknown */
	VEC(struct task_switch) switches;
	size_t switches_done;
};

/* Applies the switches up to and including this counter value. */
static inline void running_catch_up(struct running *running, uint64_t counter)
{
	for (; running->switches_done < running->switches.count; running->switches_done++) {
		const struct task_switch *next = &running->switches.items[running->switches_done];
		if (next->counter > counter)
			return;
		running->pid = next->pid;
		running->tid = next->tid;
	}
	running->switches_done = running->switches.count = 0;
}

static inline MUST_CHECK bool running_add_switch(struct running *running, struct task_switch next)
{
	if (running->switches.count >= MAX_KEPT_SWITCHES) {
		size_t kept = running->switches.count / 2, dropped = running->switches.count - kept;
		if (running->switches_done < dropped) {
			running->pid = running->switches.items[dropped - 1].pid;
			running->tid = running->switches.items[dropped - 1].tid;
		}
		memmove(running->switches.items, running->switches.items + dropped, kept * sizeof next);
		running->switches.count = kept;
		running->switches_done -= MIN(running->switches_done, dropped);
	}
	return vec_append(&running->switches, next);
}
