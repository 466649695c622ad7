/*
 * What a profile derives from its distinct stacks: the periods of children, and for each row the stacks that pass
 * through it, from which its call tree is built.
 *
 * As in perf, a sample's own row gets the whole stack, and the row of a caller gets the part from that caller on. A
 * row is counted once for a stack, however often it occurs in it.
 */
#pragma once

#include "analysis/steps.h"

/* A distinct stack as the labels of its call sites, in the order in which call trees read it. */
struct path {
	const uint32_t *sites;
	uint32_t length;
	uint64_t samples, period;
};

/* The part of a path that belongs to a row. */
struct passage {
	uint32_t path, start;
	uint32_t next; /* the row's next passage, plus one */
};

struct row_calls {
	uint32_t passages; /* the first, plus one */
	uint32_t depth;	   /* of the longest */
	uint32_t last_trace;
};

struct stacks {
	struct steps steps;
	uint32_t trace_count;
	VEC(struct path) paths;
	VEC(struct passage) passages;
	VEC(struct row_calls) rows; /* by row.calls */
};

/* NULL when memory runs out. */
struct stacks *stacks_new(void);
/*
 * Uses up the counters' traces, after their rows have been merged into the profile's table. `event_indexes` gives the
 * profile's index for each of the recording's. False when memory runs out.
 */
MUST_CHECK bool stacks_derive(struct profile *profile, const uint32_t *event_indexes);
void stacks_free(struct stacks *stacks);

static inline struct row_calls row_calls_of(const struct profile *profile, const struct row *row)
{
	return row && row->calls ? profile->stacks->rows.items[row->calls - 1] : (struct row_calls){ 0 };
}
