/* What each thread's counters had reached when it ended, from the READ records of `record -s`. */
#pragma once

#include "base/table.h"
#include "file/recording.h"

struct counted_thread {
	int32_t pid, tid;
};

/* Zeroed, it is empty. The lists are in order of first appearance. */
struct thread_counts {
	VEC(struct counted_thread) threads;
	VEC(const struct event *) events;
	struct table known_threads, known_events;
	struct table sums; /* by thread and event */
};

/* Takes any record. False when memory runs out. */
MUST_CHECK bool thread_counts_add(struct thread_counts *counts, const struct events *events, const struct event *event,
				  const struct record *record);
uint64_t thread_count(const struct thread_counts *counts, struct counted_thread thread, const struct event *event);
void thread_counts_free(struct thread_counts *counts);
