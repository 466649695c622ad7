/*
 * The call tree of one row. It is built from the top by splitting the row's stacks where they differ, so branches
 * below the limit cost nothing. Any number of threads may build trees of one profile at once.
 */
#pragma once

#include "analysis/profile/branch_history.h"
#include "analysis/profile/profile.h"

/* A run of calls that all of the node's stacks share. */
struct call_node {
	const uint32_t *sites; /* labels of the profile; the root has none */
	uint32_t length;
	struct event_total all, own; /* of the stacks that pass through the node, and of those that end with it */

	struct call_node *parent;
	struct call_node *children; /* heaviest first; those below the limit are left out */
	uint32_t child_count;

	const struct step_notes *notes; /* of a branch history: one for each site; else NULL */
};

/* A child is kept if its period reaches both. */
struct call_limit {
	uint64_t period;
	double share; /* of the period of all the parent's children, from 0 to 1 */
};

/* `row` is of one event, and may be NULL. The tree lives in `arena`. NULL when memory runs out. */
const struct call_node *call_tree_build(const struct profile *profile, const struct row *row, struct call_limit limit,
					struct arena *arena);
