/*
 * The time from samples of one event to those of another in the same thread. Workers describe each start and end, and
 * one thread pairs them in order of time. Only the open starts and the slowest intervals are kept.
 *
 * Filters choose among the starts after the pairing. If they hid samples from it, a start could meet another's end.
 */
#pragma once

#include "analysis/between/distribution.h"
#include "analysis/hindsight.h"
#include "engine/session.h"

enum nesting {
	NESTING_AS_FITS, /* if the end is a return probe */
	NESTED,		 /* an end belongs to the latest start that has none yet */
	NOT_NESTED,	 /* a start replaces the one before */
};

struct interval_options {
	const struct event *start, *end; /* they may be the same */
	enum nesting nesting;
	uint32_t slowest;	     /* how many to keep */
	const struct filter *filter; /* by CPU and time, which the session must not filter by; or NULL */
};

/* A start or an end, or the end of a thread, as workers write it. */
struct mark {
	uint64_t time;
	const struct task *task;
	uint32_t size, depth; /* of all its bytes, and of its stack */
	int32_t cpu;
	bool starts, ends, ends_thread, chosen, in_user_code;
	struct stack_entry stack[]; /* and after it the text of the tracepoint, with a NUL */
};

static inline const char *mark_text(const struct mark *mark)
{
	return (const char *)(mark->stack + mark->depth);
}

struct slow_interval {
	uint64_t duration, number;
	struct mark *start;
};

/* Zeroed, it is empty. */
struct intervals {
	struct interval_options options;
	bool nested, of_return_probe;

	struct distribution *durations;
	VEC(struct slow_interval) slowest; /* the longest first */
	uint64_t without_end, without_start;
	uint64_t interrupted; /* starts that a loss of records has cut off, or that are later than their end */

	struct table threads; /* their open starts */
	struct hindsight hindsight;
	uint64_t slow_enough; /* less cannot be among the slowest */
};

/* The result points into the session. */
MUST_CHECK enum sift_status intervals_collect(struct intervals *intervals, const struct interval_options *options,
					      const struct recording *recording, struct session *session,
					      struct sift_error *err);
void intervals_free(struct intervals *intervals);
