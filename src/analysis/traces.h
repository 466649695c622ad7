/* Distinct stacks, as bytes that their owner makes up, with what their samples add up to. */
#pragma once

#include "base/interner.h"
#include "base/out.h"

struct trace_counts {
	uint64_t samples, period, first;
};

struct queued_trace {
	struct trace_counts counts;
	size_t start, size; /* in `queued_bytes` */
	uint32_t hash;
};

enum { TRACE_QUEUE_SIZE = 16 };

/* Zeroed, it is empty. */
struct traces {
	struct interner bytes;
	VEC(struct trace_counts) counts; /* by id */

	struct out queued_bytes;
	struct queued_trace queue[TRACE_QUEUE_SIZE];
	uint32_t queued;
};

/* Gives the id of the trace, or INTERN_FAILED when memory runs out. */
MUST_CHECK uint32_t traces_count(struct traces *traces, struct span bytes, struct trace_counts counts);
/*
 * Faster where the id is not needed, as the cache misses of several traces overlap. The last ones count only after
 * traces_flush(). Both give false when memory runs out.
 */
MUST_CHECK bool traces_queue(struct traces *traces, struct span bytes, struct trace_counts counts);
MUST_CHECK bool traces_flush(struct traces *traces);
void traces_free(struct traces *traces);
