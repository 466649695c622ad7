#include "analysis/stacks/stack_table.h"
#include "support/files.h"

TEST(queued_stacks_are_numbered_by_first_sight_and_summed)
{
	enum { KINDS = 200, STEPS = 50 * STACK_QUEUE_SIZE + 3 };
	static const uint8_t zeros[KINDS];
	struct stack_counts model[KINDS + 1] = { 0 };
	size_t sizes[KINDS], distinct = 0;
	AUTO(stack_table_free) struct stack_table traces = { 0 };
	uint64_t seed = 1;
	for (uint64_t step = 0; step < STEPS; step++) {
		size_t size = 1 + next_random(&seed) % KINDS;
		if (!model[size].samples++) {
			model[size].first = step;
			sizes[distinct++] = size;
		}
		model[size].period += step;
		assert_true(stack_table_queue(&traces, (struct span){ zeros, size },
					      (struct stack_counts){ 1, step, step }));
	}
	assert_true(stack_table_flush(&traces));
	assert_int_equal(traces.counts.count, distinct);
	for (size_t id = 0; id < distinct; id++) {
		assert_int_equal(traces.bytes.entries.items[id].size, sizes[id]);
		assert_memory_equal(&traces.counts.items[id], &model[sizes[id]], sizeof *model);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(queued_stacks_are_numbered_by_first_sight_and_summed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
