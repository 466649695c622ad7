/* What a trace has shown of one thread so far: its open calls, its last branches, and how much it has executed. */
#pragma once

#include "auxtrace/flow/flow.h"

struct open_call {
	struct traced_call call;
	bool left_trace; /* it led to code that is not traced, so it ends when tracing begins again */
};

enum { BRANCH_WORDS = 3 };

/* Zeroed, it is new. */
struct flow_thread {
	VEC(struct open_call) calls; /* outermost first */
	uint64_t instructions, cycles;
	uint64_t *branches; /* a ring of entries as in a sample */
	uint32_t newest_branch, branch_count;
	const struct flow_lane *branch_lane; /* in which those were taken */
	uint64_t traced_time;		     /* these two are for its next passage */
	bool after_gap;
};

enum { FLOW_STACK_FLAGS = TRACED_CALL | TRACED_RETURN | TRACED_BEGIN };

/* For a run with any of FLOW_STACK_FLAGS, once its instructions are counted. False when memory runs out. */
MUST_CHECK bool flow_thread_follow(struct flow_thread *thread, const struct flow_run *run, uint64_t time,
				   const struct traced_call **ended);
/* `depth` is the same each time. False when memory runs out. */
MUST_CHECK bool flow_thread_add_branch(struct flow_thread *thread, const struct flow_run *run, uint32_t depth);
/* Newest first; `entries` has room for all. */
void flow_thread_copy_branches(const struct flow_thread *thread, uint32_t depth, uint64_t *entries);
/* After a gap, in which any call may have returned. */
void flow_thread_forget(struct flow_thread *thread);
void flow_thread_free(struct flow_thread *thread);
