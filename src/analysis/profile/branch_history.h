/*
 * A sample's last taken branches as steps of its stack: the target and the source of each, newest first, and then the
 * call chain. A loop is shown once. What the branches say varies from sample to sample, so it is no part of a stack's
 * identity: it is summed beside each distinct stack.
 */
#pragma once

#include "base/table.h"
#include "file/taken_branches.h"
#include "resolve/visit.h"

/* Sums over the samples that came through one step. A step of the call chain has none. */
struct step_notes {
	uint32_t targets, predicted, mispredicted, aborts;
	uint32_t sources, timed;
	uint64_t cycles;
	uint64_t rounds, round_cycles; /* of the loop that was left out here */
};

struct kept_branch {
	struct taken_branch taken;
	uint32_t rounds, round_cycles;
};

/* One worker's own. Zeroed, it is ready. */
struct branch_history {
	VEC(struct taken_branch) taken;
	VEC(struct kept_branch) kept;
	VEC(struct stack_entry) entries;
	VEC(struct step_notes) notes; /* one for each entry */

	struct table sums; /* an array for each distinct stack, by the address of its steps */
	struct arena arena;
};

/* These give false when memory runs out. The first puts the branches before `stack`, until the next call. */
MUST_CHECK bool branch_history_read(struct branch_history *history, const struct visit *visit, bool only_resolved,
				    struct stack *stack);
/* Adds the notes of that stack. `steps` is the lasting copy of its steps. */
MUST_CHECK bool branch_history_count(struct branch_history *history, const uint32_t *steps, bool reversed);
/* Moves the sums to `sums`, and their memory to `arena`. */
MUST_CHECK bool branch_history_hand_over(struct branch_history *history, struct table *sums, struct arena *arena);
void branch_history_free(struct branch_history *history);

void step_notes_add(struct step_notes *sum, const struct step_notes *part);
