/*
 * How often and how long threads waited for kernel locks. One thread follows the steps of each pair of a thread and a
 * lock, and counts into a row for the caller, the thread or the lock.
 *
 * A wait counts as contention when it begins. Only one whose end is known too has a length, and so a part in the mean.
 */
#pragma once

#include "analysis/locks/lock_steps.h"

enum lock_figure { ACQUIRED, CONTENDED, AVG_WAIT, WAIT_TOTAL, WAIT_MAX, WAIT_MIN, LOCK_FIGURES };

/* What is not a sum is of its first step. */
struct lock_row {
	uint64_t figures[LOCK_FIGURES];
	uint64_t timed; /* the waits whose length is known */
	uint64_t address;
	const char *name;	 /* of the lock */
	const struct task *task; /* of its last step */
	const struct frame *caller;
	struct stack stack;
	uint32_t flags, number;
	bool mixes_types;
	bool broken; /* it had a step that cannot follow the one before */
};

enum bad_step { BAD_ACQUIRE, BAD_ACQUIRED, BAD_CONTENDED, BAD_RELEASE, BAD_STEP_KINDS };

/* Zeroed, it is empty. */
struct lock_stats {
	const struct lock_options *options;
	VEC(struct lock_row) rows;
	VEC(const struct task *) threads; /* all that had a step */
	uint64_t bad_steps[BAD_STEP_KINDS];
	uint64_t without_begin, without_end;
	uint64_t interrupted; /* by a loss of records */
	bool skipped_callers;

	struct interner row_keys, names;
	struct table passages; /* by thread and lock */
	struct table listed_threads;
	struct hindsight hindsight;
	struct out key;
	struct arena arena;
};

/* The result points into the options and the session. */
MUST_CHECK enum sift_status lock_stats_collect(struct lock_stats *stats, const struct lock_options *options,
					       const struct recording *recording, struct session *session,
					       struct sift_error *err);
/* The lock's name or the thread's, as the rows are grouped. */
const char *lock_row_name(const struct lock_stats *stats, const struct lock_row *row);
void lock_stats_free(struct lock_stats *stats);

/* Makes one row of those with one name. */
void lock_stats_combine(struct lock_stats *stats);
/* The highest first. */
void lock_stats_sort(struct lock_stats *stats, enum lock_figure key);
/* The locks by name and address, and the threads by id. */
void lock_stats_sort_for_listing(struct lock_stats *stats);

/* For what adds to a row. */
void lock_row_add_waits(struct lock_row *row, uint64_t count, uint64_t total, uint64_t least, uint64_t most);
