/* How a branch went, whether it is an entry of a branch stack or a sample from a hardware trace. */
#pragma once

#include "fields/sort_key.h"

struct branch_outcome {
	bool known; /* it is a branch */
	bool mispredicted, not_taken;
};

static inline struct branch_outcome branch_outcome_of(const struct key_input *input)
{
	if (input->branch)
		return (struct branch_outcome){ true, input->branch->mispredicted, input->branch->not_taken };
	uint32_t flags = input->visit->sample.traced.branch_flags;
	return (struct branch_outcome){ flags & TRACED_BRANCH, flags & TRACED_MISPREDICTED, flags & TRACED_NOT_TAKEN };
}
