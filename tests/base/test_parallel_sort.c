#include "base/parallel_sort.h"
#include "support/files.h"

struct pair {
	uint32_t key, arrival;
};

static int compare_keys(const void *left, const void *right, void *unused)
{
	(void)unused;
	return COMPARE(((const struct pair *)left)->key, ((const struct pair *)right)->key);
}

TEST(any_number_of_threads_gives_the_order_of_qsort)
{
	static const size_t counts[] = { 0, 1, 4095, 4096, 4097, 6145, 20011 };
	uint64_t seed = 1;
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		for (uint32_t jobs = 1; jobs < 8; jobs++) {
			AUTO_FREE struct pair *items = calloc(counts[i] + 1, sizeof *items);
			AUTO_FREE struct pair *expected = calloc(counts[i] + 1, sizeof *items);
			for (uint32_t at = 0; at < counts[i]; at++)
				items[at] = expected[at] = (struct pair){ (uint32_t)(next_random(&seed) % 500), at };
			qsort_r(expected, counts[i], sizeof *expected, compare_keys, NULL);
			parallel_sort(jobs, items, counts[i], sizeof *items, compare_keys, NULL);
			assert_memory_equal(items, expected, (counts[i] + 1) * sizeof *items);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_number_of_threads_gives_the_order_of_qsort),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
