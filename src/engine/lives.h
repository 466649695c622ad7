/*
 * What each thread is doing, by the scheduler's events in order of time. Every change closes a stretch of the thread's
 * life, which becomes a sample. Events that contradict one another, or a loss between them, make it of unknown state.
 */
#pragma once

#include "engine/stretch_samples.h"

struct life;

/* Who, when and where. */
struct sighting {
	int32_t pid, tid, cpu;
	uint64_t time;
};

/* In nanoseconds, over all threads. */
struct life_tally {
	uint64_t all, unknown;
	uint64_t stackless, borrowed; /* of waits: without a stack, and with that of a like one */
	uint64_t late_threads;	      /* how many were first seen in mid-wait */
};

/* Zeroed but for its first three members, it knows no thread. */
struct lives {
	struct batches *batches;
	const struct wall_clock_events *events;
	bool told_of_returns; /* else a thread's next sample is the first sign that it runs again */

	struct table by_tid;
	VEC(struct life *) list;
	VEC(uint64_t)
	loss_starts; /* for each loss so far, the earliest time at which it or a later one may have begun */
	struct life_tally tally;
};

/* Each takes the next event. One that is about a thread that has ended, or about the idle task, changes nothing. */
MUST_CHECK enum sift_status life_begins(struct lives *lives, struct sighting at, struct sift_error *err);
MUST_CHECK enum sift_status life_execs(struct lives *lives, struct sighting at, struct sift_error *err);
MUST_CHECK enum sift_status life_ends(struct lives *lives, struct sighting at, struct sift_error *err);
/* A sample of the CPU, which stands for so much of its time; 0 if it may stand for any. */
MUST_CHECK enum sift_status life_sampled(struct lives *lives, struct sighting at, struct stack_source stack,
					 uint64_t worth, struct sift_error *err);

/* Why a thread leaves its CPU. */
enum departure { LEAVES_UNTOLD, LEAVES_PREEMPTED, LEAVES_TO_SLEEP, LEAVES_UNINTERRUPTIBLY };

/* The sample that comes just before a thread leaves its CPU. */
MUST_CHECK enum sift_status life_about_to_leave(struct lives *lives, struct sighting at, struct stack_source stack,
						enum departure why, struct sift_error *err);
MUST_CHECK enum sift_status life_leaves(struct lives *lives, struct sighting at, enum departure why,
					struct sift_error *err);
MUST_CHECK enum sift_status life_returns(struct lives *lives, struct sighting at, struct sift_error *err);
/* The recorder looked at it while it was blocked. `holder` is the tid that held its lock, or 0. */
MUST_CHECK enum sift_status life_seen_blocked(struct lives *lives, struct sighting at, struct stack_source stack,
					      int32_t holder, struct sift_error *err);
MUST_CHECK enum sift_status life_woken(struct lives *lives, int32_t tid, struct sighting waker,
				       struct stack_source stack, bool by_interrupt, struct sift_error *err);
/* Another thread runs on its CPU, though it was not seen to leave. */
MUST_CHECK enum sift_status life_lost_from_sight(struct lives *lives, struct sighting at, struct sift_error *err);
/* Records from `since` on were lost. False when memory runs out. */
MUST_CHECK bool lives_lose_records(struct lives *lives, uint64_t since);
/* Closes the last stretch of all that still live. */
MUST_CHECK enum sift_status lives_end(struct lives *lives, uint64_t time, struct sift_error *err);
void lives_free(struct lives *lives);
