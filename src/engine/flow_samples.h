/* From what the synthesis has noted of an instruction trace to the consumer's samples and records, on the workers. */
#pragma once

#include "auxtrace/flow/synthesis.h"
#include "engine/worker.h"
#include "file/trace_error.h"

/* A thread on a CPU, with its maps: the `place` of a flow sample. It lives until the run has ended. */
struct flow_place {
	const struct task *task;
	const struct space *user_space, *kernel_space;
	int32_t cpu;
};

/* Moves the samples to the open batch, whose arena has their extras. */
MUST_CHECK enum sift_status add_flow_items(struct batches *batches, struct flow_synthesis *synthesis,
					   struct sift_error *err);
/* Gives the item of a recorded sample the thread's open calls for a call chain. False when memory runs out. */
MUST_CHECK bool lend_chain(struct flow_synthesis *synthesis, const struct flow_thread *thread, struct item *item);
/* Shows it to the consumer as an AUXTRACE_ERROR record. */
MUST_CHECK enum sift_status add_trace_error(struct batches *batches, const struct trace_error *error,
					    struct sift_error *err);
