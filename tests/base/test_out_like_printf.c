#include <inttypes.h>

#include "base/out.h"
#include "support/files.h"

static void check_number(uint64_t value, int32_t width)
{
	AUTO(out_free) struct out out = { 0 };
	out_unsigned(&out, value, width);
	out_signed(&out, (int64_t)value, width);
	out_hex(&out, value, width);
	out_unsigned_zeros(&out, value, abs(width));
	out_hex_zeros(&out, value, abs(width));
	out_hex_prefixed(&out, value);
	assert_text(out_string(&out),
		    textf("%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64 "%0*" PRIx64 "%#" PRIx64, width, value,
			  width, (int64_t)value, width, value, abs(width), value, abs(width), value, value));
}

TEST(numbers_come_out_as_from_printf)
{
	uint64_t seed = 1;
	for (int32_t width = -30; width <= 30; width++) {
		for (uint64_t power = 1, digits = 0; digits < 20; power *= 10, digits++) {
			check_number(power - 1, width);
			check_number(power, width);
		}
		for (uint32_t bit = 0; bit < 64; bit++) {
			check_number(UINT64_MAX >> bit, width);
			check_number(BIT(bit), width);
			check_number(next_random(&seed) >> bit, width);
		}
	}
}

TEST(a_control_character_is_escaped_wherever_it_stands)
{
	for (int byte = 1; byte < 256; byte++) {
		for (int size = 1; size <= 18; size++) {
			for (int at = 0; at < size; at++) {
				const char *filler = "~ ~ ~ ~ ~ ~ ~ ~ ~ ";
				const char *name = textf("%.*s%c%.*s", at, filler, byte, size - 1 - at, filler);
				const char *expected =
					byte >= ' ' && byte != 0x7f
						? name
						: textf("%.*s\\x%02x%.*s", at, filler, byte, size - 1 - at, filler);
				AUTO(out_free) struct out out = { 0 };
				out_name(&out, name, 0);
				assert_text(out_string(&out), expected);
				assert_int_equal(name_width(name), strlen(expected));
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_come_out_as_from_printf),
		cmocka_unit_test(a_control_character_is_escaped_wherever_it_stands),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
