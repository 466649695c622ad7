/* The taken branches of a stack. Arm's stacks may also have branches that were not taken: execution went on past those.
 */
#pragma once

#include "file/sample.h"

struct taken_branch {
	struct branch branch;
	uint32_t cycles; /* since the taken branch before it; 0 if that is unknown */
};

/* From the newest to the oldest; `index` starts at 0. False when there is none left. */
static inline bool next_taken_branch(const struct branch_stack *stack, uint32_t *index, struct taken_branch *taken)
{
	do {
		if (*index >= stack->count)
			return false;
		taken->branch = branch_at(stack, (*index)++);
	} while (taken->branch.not_taken || !(taken->branch.from | taken->branch.to));
	taken->cycles = taken->branch.cycles;
	for (; *index < stack->count; ++*index) {
		struct branch passed = branch_at(stack, *index);
		if (!passed.not_taken)
			break;
		taken->cycles = taken->cycles && passed.cycles ? taken->cycles + passed.cycles : 0;
	}
	return true;
}

/* Else there may be branches between two entries that the stack does not show. */
static inline bool records_every_branch(const struct attr *attr)
{
	uint64_t kinds = attr->branch_sample_type;
	return attr->sample_type & SAMPLE_BRANCH_STACK &&
	       (kinds & BRANCH_SAMPLE_ANY || !(kinds & BRANCH_SAMPLE_SOME_KINDS));
}
