/*
 * What a profile derives from its distinct stacks: the periods of children, and for each row the stacks that pass
 * through it, from which its call tree is built.
 *
 * As in perf, a sample's own row gets the whole stack, and the row of a caller gets the part from that caller on. A
 * row is counted once for a stack, however often it occurs in it.
 *
 * With Children the stacks are sorted, so all those that reach a row by the same calls are one passage.
 */
#pragma once

#include "analysis/profile/steps.h"

/* A distinct stack, in the order in which call trees read it. */
struct path {
	const uint32_t *steps;
	uint32_t length;
	uint64_t samples, period; /* summed over this path and all before it */
};

/* The paths from `low` to before `high`, from step `start` on. They are sorted by those steps. */
struct tails {
	uint32_t low, high, start;
};

/* Tails that belong to a row. */
struct passage {
	struct tails tails;
	uint32_t next; /* the row's next passage, plus one */
};

struct row_calls {
	uint32_t passages; /* the first, plus one */
	uint32_t depth;	   /* of the longest */
	uint32_t open_at;  /* while stacks are being added: the position of its open call, plus one */
};

struct stacks {
	struct steps steps;

	VEC(uint32_t) sites; /* by step; empty where a step is its site */
	VEC(struct path) paths;
	VEC(struct passage) passages;
	VEC(struct row_calls) rows; /* by row.calls */
	struct table notes;	    /* of branch histories: the step_notes of each path, by the address of its steps */
};

/* NULL when memory runs out. */
struct stacks *stacks_new(void);
/*
 * Uses up the counters' stacks, after their rows have been merged into the profile's table. `event_indexes` gives the
 * profile's index for each of the recording's. False when memory runs out.
 */
MUST_CHECK bool stacks_derive(struct profile *profile, const uint32_t *event_indexes);
void stacks_free(struct stacks *stacks);

static inline uint32_t site_of_step(const struct stacks *stacks, uint32_t step)
{
	return stacks->sites.count ? stacks->sites.items[step] : step;
}

/* How many steps the two have in common at their starts. */
static inline uint32_t common_steps(const uint32_t *a, const uint32_t *b, uint32_t most)
{
	uint32_t count = 0;
	while (count < most && a[count] == b[count])
		count++;
	return count;
}

static inline struct row_calls row_calls_of(const struct profile *profile, const struct row *row)
{
	return row && row->calls ? profile->stacks->rows.items[row->calls - 1] : (struct row_calls){ 0 };
}
