/* What workers make of a passage for the analysis of calls: its branches that may lead to another function. */
#pragma once

#include "auxtrace/flow/passage.h"
#include "base/out.h"
#include "resolve/visit.h"

enum call_step_kind { STEP_CALLS, STEP_RETURNS, STEP_JUMPS, STEP_RESUMES };

struct call_step {
	const struct frame *target; /* NULL if the trace does not say */
	uint64_t return_address;    /* that a call leaves, or that a return goes to */
	uint32_t instructions;	    /* of the passage, up to and with the branch */
	uint32_t kind;		    /* enum call_step_kind */
};

struct call_steps {
	const struct task *task;
	const struct frame *start;
	uint64_t time, traced_time; /* 0 if the trace has none */
	uint64_t instructions_before;
	uint32_t instructions, count;
	int32_t cpu;
	bool after_gap;
	struct call_step list[];
};

static inline size_t call_steps_size(const struct call_steps *steps)
{
	return sizeof *steps + steps->count * sizeof *steps->list;
}

/* Appends a struct call_steps for a sample that has a passage. False when memory runs out. */
MUST_CHECK bool write_call_steps(const struct visit *visit, struct out *text);
