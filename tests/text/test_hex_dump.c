#include "support/files.h"
#include "text/hex_dump.h"

static void assert_both_give(struct span bytes, const char *expected)
{
	AUTO(out_free) struct out fast = { 0 };
	AUTO(out_free) struct out portable = { 0 };
	print_hex_dump(&fast, bytes);
	print_hex_dump_portably(&portable, bytes);
	assert_text(out_string(&fast), out_string(&portable));
	if (expected)
		assert_text(out_string(&portable), expected);
}

TEST(rows_are_laid_out_as_in_perf)
{
	static const uint8_t bytes[] = "\x00\x1f ~\x7f\x80\xff"
				       "abcdefghi0123456\n";
	assert_both_give((struct span){ bytes, 24 },
			 ".  0000:  00 1f 20 7e 7f 80 ff 61 62 63 64 65 66 67 68 69  .. ~...abcdefghi\n"
			 ".  0010:  30 31 32 33 34 35 36 0a                          0123456.        \n");
}

TEST(vector_and_portable_versions_agree)
{
	uint64_t seed = 1;
	for (size_t round = 0; round <= 600; round++) {
		size_t size = round < 600 ? round % 100 : UINT16_MAX;
		/* Exactly as long as it says, so that a sanitizer sees any read past the end. */
		AUTO_FREE uint8_t *bytes = malloc(size + 1);
		assert_non_null(bytes);
		for (size_t i = 0; i <= size; i++)
			bytes[i] = (uint8_t)next_random(&seed);
		assert_both_give((struct span){ bytes + 1, size }, NULL);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_laid_out_as_in_perf),
		cmocka_unit_test(vector_and_portable_versions_agree),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
