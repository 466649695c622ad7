#include "base/interner.h"
#include "base/table.h"
#include "support/files.h"

TEST(a_table_agrees_with_a_plain_array)
{
	enum { KEYS = 300, SUBKEYS = 7 };
	static uint64_t model[KEYS][SUBKEYS];
	AUTO(table_free) struct table table = { 0 };
	uint64_t seed = 1;
	size_t distinct = 0;
	for (uint64_t step = 1; step < 5000; step++) {
		uint64_t key = next_random(&seed) % KEYS, subkey = next_random(&seed) % SUBKEYS;
		/* Keys that differ only in their top bits must spread too. */
		assert_int_equal(table_get(&table, key << 48, subkey).number, model[key][subkey]);
		distinct += !model[key][subkey];
		table_put(&table, key << 48, subkey)->number = model[key][subkey] = step;
	}
	assert_int_equal(table.count, distinct);
}

TEST(the_interner_numbers_by_first_sight)
{
	enum { NAMES = 2000 };
	static uint32_t id_plus_one[NAMES];
	AUTO(interner_free) struct interner interner = { 0 };
	uint64_t seed = 2;
	for (uint32_t step = 0, seen = 0; step < 3 * NAMES; step++) {
		uint32_t number = (uint32_t)(next_random(&seed) % NAMES);
		const char *name = textf("name%u", number);
		id_plus_one[number] = id_plus_one[number] ?: ++seen;
		assert_int_equal(intern(&interner, name, strlen(name)), id_plus_one[number] - 1);
		assert_string_equal(interner.entries.items[id_plus_one[number] - 1].data, name);
	}
}

TEST(the_interner_tells_apart_strings_that_differ_only_in_length)
{
	AUTO(interner_free) struct interner interner = { 0 };
	for (uint32_t size = 0; size < 4; size++)
		assert_int_equal(intern(&interner, "\0\0\0", size), size);
	assert_ptr_equal(intern_string(&interner, ""), interner.entries.items[0].data);
}

TEST(arena_pieces_are_aligned_and_do_not_overlap)
{
	AUTO(arena_free) struct arena arena = { 0 };
	uint64_t seed = 3;
	for (int use = 0; use < 2; use++) {
		struct span pieces[200];
		for (size_t i = 0; i < COUNT_OF(pieces); i++) {
			size_t size = i == 100 ? 300000 : next_random(&seed) % 900;
			pieces[i] = (struct span){ memset(arena_alloc(&arena, size), (int)i, size), size };
			assert_int_equal((uintptr_t)pieces[i].data % 8, 0);
		}
		for (size_t i = 0; i < COUNT_OF(pieces); i++) {
			for (size_t at = 0; at < pieces[i].size; at++)
				assert_int_equal(pieces[i].data[at], i);
		}
		arena_reset(&arena);
	}
}

TEST(an_arena_refuses_sizes_that_overflow)
{
	struct arena arena = { 0 };
	assert_null(arena_alloc(&arena, SIZE_MAX - 3));
	assert_null(arena_zeroed(&arena, SIZE_MAX / 4 + 2, 4));
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

TEST(a_vector_grows_zeroes_and_sorts)
{
	AUTO_VEC VEC(uint32_t) numbers = { 0 };
	for (uint32_t i = 100; i > 0; i--)
		assert_true(vec_append(&numbers, i));
	assert_true(vec_extend_to(&numbers, 150));
	assert_true(vec_extend_to(&numbers, 10));
	vec_sort(&numbers, compare_numbers);
	assert_int_equal(numbers.count, 150);
	for (uint32_t i = 0; i < 150; i++)
		assert_int_equal(numbers.items[i], i < 50 ? 0 : i - 49);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_agrees_with_a_plain_array),
		cmocka_unit_test(the_interner_numbers_by_first_sight),
		cmocka_unit_test(the_interner_tells_apart_strings_that_differ_only_in_length),
		cmocka_unit_test(arena_pieces_are_aligned_and_do_not_overlap),
		cmocka_unit_test(an_arena_refuses_sizes_that_overflow),
		cmocka_unit_test(a_vector_grows_zeroes_and_sorts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
