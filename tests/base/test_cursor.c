#include "base/build_id.h"
#include "support/builder.h"

TEST(integers_are_read_in_either_byte_order)
{
	struct span bytes = BYTES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
	struct cursor little = cursor_over(bytes, false), big = cursor_over(bytes, true);
	assert_int_equal(cursor_u8(&little), 1);
	assert_int_equal(cursor_u16(&little), 0x0302);
	assert_int_equal(cursor_u32(&little), 0x07060504);
	assert_int_equal(cursor_u64(&little), 0x0f0e0d0c0b0a0908);
	assert_int_equal(cursor_u8(&big), 1);
	assert_int_equal(cursor_u16(&big), 0x0203);
	assert_int_equal(cursor_u32(&big), 0x04050607);
	assert_int_equal(words_at(cursor_words(&big, 1), 0), 0x08090a0b0c0d0e0f);
	assert_false(cursor_overran(&little) || cursor_overran(&big));
}

TEST(an_overrun_is_remembered_and_gives_zeros)
{
	struct cursor in = cursor_over(BYTES(1, 2, 3), false);
	assert_int_equal(cursor_u32(&in), 0);
	assert_int_equal(cursor_u8(&in), 0);
	cursor_seek(&in, 0);
	assert_true(cursor_overran(&in));
}

TEST(counts_that_would_wrap_are_overruns)
{
	const uint8_t zeros[16] = { 0 };
	const struct cursor start = cursor_over((struct span){ zeros, sizeof zeros }, false);
	struct cursor words = start, bytes = start;
	assert_int_equal(cursor_words(&words, BIT(61) + 1).count, 0);
	assert_int_equal(cursor_bytes(&bytes, UINT64_MAX).size, 0);
	assert_true(cursor_overran(&words) && cursor_overran(&bytes));
}

TEST(text_must_end_inside_its_field)
{
	struct cursor in = cursor_over(BYTES('a', 0, 'x', 'x', 'b', 'c', 0), false);
	assert_string_equal(cursor_padded_string(&in, 4), "a");
	assert_false(cursor_overran(&in));
	assert_string_equal(cursor_padded_string(&in, 2), "");
	assert_true(cursor_overran(&in));
}

TEST(a_packer_writes_in_either_byte_order)
{
	const uint8_t expected[2][8] = { { 68, 0, 0, 0, 2, 1, 8, 0 }, { 0, 0, 0, 68, 1, 2, 0, 8 } };
	for (int big = 0; big < 2; big++) {
		AUTO(packer_free) struct packer packer = { .big_endian = big };
		pack_record_end(&packer, pack_record_begin(&packer, RECORD_FINISHED_ROUND, 0x102));
		assert_int_equal(packer.out.size, 8);
		assert_memory_equal(packer.out.data, expected[big], 8);
	}
}

TEST(a_record_too_long_for_its_size_field_fails)
{
	AUTO(packer_free) struct packer packer = { 0 };
	size_t start = pack_record_begin(&packer, RECORD_SAMPLE, 0);
	pack_zeros(&packer, 65528);
	pack_record_end(&packer, start);
	assert_int_not_equal(packer.out.failure, 0);
}

TEST(build_ids_ignore_an_old_recorders_padding)
{
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id plain = build_id_from(BYTES(0xab, 0x01)), padded = build_id_from(BYTES(0xab, 0x01, 0, 0));
	struct build_id none = { 0 }, zeros = build_id_from(BYTES(0, 0));
	assert_string_equal(build_id_text(&plain, text), "ab01");
	assert_true(build_id_equal(&plain, &padded));
	assert_false(build_id_equal(&plain, &zeros));
	assert_false(build_id_equal(&none, &zeros));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_are_read_in_either_byte_order),
		cmocka_unit_test(an_overrun_is_remembered_and_gives_zeros),
		cmocka_unit_test(counts_that_would_wrap_are_overruns),
		cmocka_unit_test(text_must_end_inside_its_field),
		cmocka_unit_test(a_packer_writes_in_either_byte_order),
		cmocka_unit_test(a_record_too_long_for_its_size_field_fails),
		cmocka_unit_test(build_ids_ignore_an_old_recorders_padding),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
