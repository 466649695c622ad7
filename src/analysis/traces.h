/* Distinct stacks, as bytes that their owner makes up, with what their samples add up to. */
#pragma once

#include "base/interner.h"

struct trace_counts {
	uint64_t samples, period, first;
};

/* Zeroed, it is empty. */
struct traces {
	struct interner bytes;
	VEC(struct trace_counts) counts; /* by id */
};

/* Gives the id of the trace, or INTERN_FAILED when memory runs out. */
MUST_CHECK uint32_t traces_count(struct traces *traces, struct span bytes, struct trace_counts counts);
void traces_free(struct traces *traces);
