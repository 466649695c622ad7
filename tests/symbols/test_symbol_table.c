#include "support/files.h"
#include "symbols/symbol_table.h"

enum { MOST_SYMBOLS = 60, PLACES = 256 };

/* `step` spreads the places over any part of the address space. */
static void check_random_table(uint64_t *seed, uint64_t step)
{
	uint64_t ends[PLACES] = { 0 };
	AUTO(symbol_table_free) struct symbol_table table = { 0 };
	for (uint64_t left = 1 + next_random(seed) % MOST_SYMBOLS; left--;) {
		uint64_t start = next_random(seed) % (PLACES - 1), size = 1 + next_random(seed) % (left % 4 ? 4 : 90);
		if (ends[start])
			continue;
		ends[start] = MIN(start + size, PLACES - 1);
		assert_true(symbol_table_add(&table, (struct symbol_entry){ start * step, ends[start] * step, "f" }));
	}
	assert_true(symbol_table_finish(&table, INNERMOST_WINS));

	for (uint64_t place = 0; place < PLACES; place++) {
		int64_t start = (int64_t)place;
		while (start >= 0 && ends[start] <= place)
			start--;
		const struct symbol *found = symbol_table_find(&table, place * step);
		assert_ptr_equal(symbol_table_find(&table, place * step + step - 1), found);
		assert_int_equal(found ? found->start : 1, start < 0 ? 1 : (uint64_t)start * step);
		assert_int_equal(found != NULL, start >= 0);
	}
}

TEST(of_the_symbols_that_hold_an_address_the_last_to_start_wins)
{
	uint64_t seed = 1;
	for (uint32_t round = 0; round < 570; round++)
		check_random_table(&seed, BIT(round % 57));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(of_the_symbols_that_hold_an_address_the_last_to_start_wins),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
