#include <fcntl.h>
#include <inttypes.h>

#include "base/notes.h"
#include "base/out.h"
#include "support/files.h"

TEST(numbers_come_out_as_printf_writes_them)
{
	uint64_t seed = 4;
	for (int step = 0; step < 5000; step++) {
		AUTO(out_free) struct out out = { 0 };
		uint64_t value = next_random(&seed) >> next_random(&seed) % 64;
		value = step == 0 ? BIT(63) : step == 1 ? UINT64_MAX : step == 2 ? 0 : value;
		int64_t with_sign = (int64_t)(step % 2 ? -value : value);
		int width = (int)(next_random(&seed) % 61) - 30, digits = abs(width);
		out_unsigned(&out, value, width);
		out_signed(&out, with_sign, width);
		out_hex(&out, value, width);
		out_unsigned_zeros(&out, value, (uint32_t)digits);
		out_hex_zeros(&out, value, (uint32_t)digits);
		out_hex_prefixed(&out, value);
		out_padded(&out, "text", width);
		assert_string_equal(out_string(&out), textf("%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64
							    "%0*" PRIx64 "%#" PRIx64 "%*s",
							    width, value, width, with_sign, width, value, digits, value,
							    digits, value, value, width, "text"));
	}
}

TEST(control_characters_in_names_are_escaped)
{
	AUTO(out_free) struct out out = { 0 };
	const char *name = "a\033[2J\n\x7f\xc2\x9b\xc3\xa9", *escaped = "a\\x1b[2J\\x0a\\x7f\\xc2\\x9b\xc3\xa9";
	out_name(&out, name, -30);
	assert_string_equal(out_string(&out), textf("%-30s", escaped));
	assert_int_equal(name_width(name), strlen(escaped));
}

TEST(a_descriptor_gets_all_text_in_order)
{
	const char *path = temp_path("text");
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT, 0600);
	AUTO(out_free) struct out file = out_to_fd(fd), memory = { 0 };
	uint64_t seed = 5;
	for (int step = 0; step < 40; step++) {
		AUTO(out_free) struct out piece = { 0 };
		out_printf(&piece, "%*d", (int)(next_random(&seed) % 90000), step);
		out_append(&file, &piece);
		out_append(&memory, &piece);
		out_unsigned(&file, seed, 0);
		out_unsigned(&memory, seed, 0);
	}
	assert_ok(out_flush(&file, &err));
	assert_text(read_text(path), out_string(&memory));
}

TEST(a_failed_write_is_reported_at_the_flush)
{
	AUTO_CLOSE int fd = open("/dev/full", O_WRONLY);
	AUTO(out_free) struct out out = out_to_fd(fd);
	struct sift_error err;
	for (int i = 0; i < 100; i++)
		out_repeat(&out, 'x', 4000);
	assert_int_equal(out_flush(&out, &err), SIFT_IO);
	assert_contains(err.message, "No space left");
}

TEST(notes_are_kept_once_for_each_cause)
{
	AUTO(notes_free) struct notes notes = NOTES_EMPTY;
	for (int i = 0; i < 3; i++) {
		notes_count(&notes, NOTE_WARNING, "record %d", i);
		notes_add(&notes, NOTE_WARNING, "file %d", i % 2);
	}
	assert_int_equal(notes.list.count, 3);
	assert_string_equal(notes.list.items[0].text, "record 0");
	assert_int_equal(notes.list.items[0].count, 3);
	assert_string_equal(notes.list.items[1].text, "file 0");
	assert_int_equal(notes.list.items[1].count, 2);
	assert_false(notes.damaged);
	notes_add(&notes, NOTE_DAMAGE, "cut");
	assert_true(notes.damaged);
}

TEST(an_error_says_where)
{
	struct sift_error err;
	assert_int_equal(fail_at(&err, SIFT_CORRUPT, 0x48, "size %d", 3), SIFT_CORRUPT);
	error_prefix(&err, "perf.data");
	assert_string_equal(err.message, "perf.data: at offset 0x48: size 3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_come_out_as_printf_writes_them),
		cmocka_unit_test(control_characters_in_names_are_escaped),
		cmocka_unit_test(a_descriptor_gets_all_text_in_order),
		cmocka_unit_test(a_failed_write_is_reported_at_the_flush),
		cmocka_unit_test(notes_are_kept_once_for_each_cause),
		cmocka_unit_test(an_error_says_where),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
