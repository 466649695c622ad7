/*
 * Takes the stacks of blocked threads without stopping them, which anyone may do to their own processes. Context
 * switches tell which threads to look at; /proc tells where each one's stack is, until it wakes.
 */
#pragma once

#include "live/counters/counters.h"

/* Zeroed but for `counters`, it is ready. */
struct wait_watcher {
	const struct counters *counters;
	VEC(uint64_t) threads; /* to look at: the pid above the tid */
	VEC(uint8_t) stack;
	int64_t next_look; /* in milliseconds */
	bool was_refused;
};

/* Notes the threads that these records show leaving a CPU. This and the next give false without memory. */
MUST_CHECK bool wait_watcher_read(struct wait_watcher *watcher, const struct out *records);
/* Those that the plan attaches to, which may never run. */
MUST_CHECK bool wait_watcher_add_targets(struct wait_watcher *watcher);
/* Writes a sample for each of them that is still blocked. */
void wait_watcher_look(struct wait_watcher *watcher, struct packer *records);
/* Writes the mark that tells how long the last waits went on. */
void wait_watcher_end(struct wait_watcher *watcher, struct packer *records);
void wait_watcher_free(struct wait_watcher *watcher);
