#include "analysis/stacks/stack_table.h"

static uint32_t count_hashed(struct stack_table *stacks, struct span bytes, uint32_t hash, struct stack_counts counts)
{
	uint32_t id = intern_hashed(&stacks->bytes, bytes.data, bytes.size, hash);
	if (id == INTERN_FAILED)
		return id;
	if (id == stacks->counts.count)
		return vec_append(&stacks->counts, counts) ? id : INTERN_FAILED;
	struct stack_counts *sum = &stacks->counts.items[id];
	sum->samples += counts.samples;
	sum->period += counts.period;
	sum->latency += counts.latency;
	sum->first = MIN(sum->first, counts.first);
	return id;
}

uint32_t stack_table_count(struct stack_table *stacks, struct span bytes, struct stack_counts counts)
{
	return count_hashed(stacks, bytes, interner_hash(bytes.data, bytes.size), counts);
}

bool stack_table_queue(struct stack_table *stacks, struct span bytes, struct stack_counts counts)
{
	uint32_t hash = interner_hash(bytes.data, bytes.size);
	interner_prefetch(&stacks->bytes, hash);
	stacks->queue[stacks->queued++] = (struct queued_stack){ counts, stacks->queued_bytes.size, bytes.size, hash };
	out_bytes(&stacks->queued_bytes, bytes.data, bytes.size);
	return stacks->queued < STACK_QUEUE_SIZE || stack_table_flush(stacks);
}

bool stack_table_flush(struct stack_table *stacks)
{
	enum { MOST_PREFETCHED = 6 * CACHE_LINE };
	uint32_t ids[STACK_QUEUE_SIZE], count = stacks->queued, known = 0;
	stacks->queued = 0;
	for (uint32_t i = 0; i < count; i++) {
		if ((ids[known] = interner_guess(&stacks->bytes, stacks->queue[i].hash)) >= stacks->counts.count)
			continue;
		__builtin_prefetch(&stacks->bytes.entries.items[ids[known]]);
		__builtin_prefetch(&stacks->counts.items[ids[known++]], 1);
	}
	for (uint32_t i = 0; i < known; i++) {
		struct span twin = stacks->bytes.entries.items[ids[i]];
		for (size_t at = 0; at < MIN(twin.size + CACHE_LINE / 2, (size_t)MOST_PREFETCHED); at += CACHE_LINE)
			__builtin_prefetch(twin.data + at);
	}
	bool counted = !stacks->queued_bytes.failure;
	for (const struct queued_stack *stack = stacks->queue; counted && stack < stacks->queue + count; stack++) {
		struct span bytes = { (const uint8_t *)stacks->queued_bytes.data + stack->start, stack->size };
		counted = count_hashed(stacks, bytes, stack->hash, stack->counts) != INTERN_FAILED;
	}
	stacks->queued_bytes.size = 0;
	return counted;
}

void stack_table_free(struct stack_table *stacks)
{
	out_free(&stacks->queued_bytes);
	interner_free(&stacks->bytes);
	vec_free(&stacks->counts);
}
