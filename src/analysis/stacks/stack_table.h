/* Distinct stacks, as bytes that their owner makes up, with what their samples add up to. */
#pragma once

#include "base/interner.h"
#include "base/out.h"

struct stack_counts {
	uint64_t samples, period, first;
	uint64_t latency; /* only where a profile shows it */
};

struct queued_stack {
	struct stack_counts counts;
	size_t start, size; /* in `queued_bytes` */
	uint32_t hash;
};

enum { STACK_QUEUE_SIZE = 16 };

/* Zeroed, it is empty. */
struct stack_table {
	struct interner bytes;
	VEC(struct stack_counts) counts; /* by id */

	struct out queued_bytes;
	struct queued_stack queue[STACK_QUEUE_SIZE];
	uint32_t queued;
};

/* Gives the id of the stack, or INTERN_FAILED when memory runs out. */
MUST_CHECK uint32_t stack_table_count(struct stack_table *stacks, struct span bytes, struct stack_counts counts);
/*
 * Faster where the id is not needed, as the cache misses of several stacks overlap. The last ones count only after
 * stack_table_flush(). Both give false when memory runs out.
 */
MUST_CHECK bool stack_table_queue(struct stack_table *stacks, struct span bytes, struct stack_counts counts);
MUST_CHECK bool stack_table_flush(struct stack_table *stacks);
void stack_table_free(struct stack_table *stacks);
