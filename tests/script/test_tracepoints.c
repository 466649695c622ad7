#include <trace-seq.h>

#include "support/traced.h"
#include "tracepoint/program.h"

enum { ID = 321, PAYLOAD_SIZE = 68, NAME_AT_BYTE = 8, PLACE_AT_BYTE = 24, TEXT_AT_BYTE = 56 };

static const char *format_text(const char *print)
{
	return textf("name: demo\nID: %d\nformat:\n"
		     "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		     "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		     "\tfield:char name[16];\toffset:8;\tsize:16;\tsigned:1;\n"
		     "\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:1;\n"
		     "\tfield:int count;\toffset:28;\tsize:4;\tsigned:1;\n"
		     "\tfield:unsigned long big;\toffset:32;\tsize:8;\tsigned:0;\n"
		     "\tfield:u8 small;\toffset:40;\tsize:1;\tsigned:0;\n"
		     "\tfield:short half;\toffset:42;\tsize:2;\tsigned:1;\n"
		     "\tfield:u32 list[3];\toffset:44;\tsize:12;\tsigned:0;\n\n"
		     "print fmt: %s\n",
		     ID, print);
}

static const char *const compiled_formats[] = {
	"\"plain \\\"text\\\" 100%% \\t\\\\ %d\", 1",
	"\"%d %u %x %i\", REC->count, REC->count, REC->count, REC->half",
	"\"%ld %lu %llx %zd %hd %hhu %hhd\", REC->big, REC->big, REC->big, REC->big, REC->count, REC->big, REC->small",
	"\"%03d|%5d|%-5u|%08lx|%#x|%#010x|%#6x\", REC->count, REC->count, REC->small, REC->big, REC->small, REC->half, "
	"REC->small",
	"\"%s|%16s|%-20s|%s\", REC->name, REC->name, __get_str(path), \"fixed\"",
	"\"%p %ps %pS\", REC->big, (void *)REC->big, REC->big",
	"\"%u %u %lu\", REC->list[0], REC->list[2], __get_dynamic_array_len(path)",
	"\"%d,%d\", ((unsigned int) ((REC->count) >> 20)), ((unsigned int) ((REC->count) & ((1U << 20) - 1)))",
	"\"%lu %lu %lu %d %d\", REC->big / 1000, REC->big % 7 + 3 * REC->small, (u16)REC->big | 5, !REC->small, "
	"-REC->count",
	"\"%d %d %d\", REC->small < 9 || REC->half == 0, REC->small >= 3 && REC->big != 1, REC->small & 1 ? 65 : 66",
	"\"%s%s\", REC->small & 7 ? __print_flags(REC->small & 31, \"|\", { 0x1, \"S\" }, { 6, \"DT\" }, { 1 << 3, "
	"\"t\" }) "
	": \"R\", REC->small & 128 ? \"+\" : \"\"",
	"\"[%s]\", __print_flags(REC->small & 3, \"\", { 0, \"none\" }, { 1, \"a\" }, { 2, \"b\" })",
	"\"%s\", __print_symbolic(REC->small & 3, { 0, \"zero\" }, { 1 + 1, \"two\" }, { -1, ((void *)0) })",
};

static const char *find_nothing(const void *context, uint64_t address, uint64_t *start)
{
	(void)context, (void)address, (void)start;
	return NULL;
}

static void put_number(uint8_t *at, uint64_t value, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		at[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static void fill_payload(uint8_t *payload, const char *name, bool big_endian)
{
	put_number(payload, ID, 2, big_endian);
	memcpy(payload + NAME_AT_BYTE, name, strlen(name) + 1);
	put_number(payload + PLACE_AT_BYTE, 5 << 16 | TEXT_AT_BYTE, 4, big_endian);
	memcpy(payload + TEXT_AT_BYTE, "/bin", 5);
}

static void compare_with_library(const char *print, bool big_endian, uint64_t *seed)
{
	struct tep_handle *library = tep_alloc();
	tep_set_file_bigendian(library, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(library, 8);
	struct tep_event *event;
	const char *text = format_text(print);
	assert_int_equal(tep_parse_format(library, &event, text, strlen(text), "test"), 0);
	const struct program *program = program_compile(event, test_arena());
	if (!program)
		fail_msg("not compiled: %s", print);

	for (uint32_t round = 0; round < 200; round++) {
		uint8_t payload[PAYLOAD_SIZE] = { 0 };
		for (size_t i = 0; i < sizeof payload; i++)
			payload[i] = next_random(seed) % 4 < round % 5 ? 0 : (uint8_t)next_random(seed);
		fill_payload(payload, &"kworker/0:1"[round % 12], big_endian);

		struct trace_seq expected;
		trace_seq_init(&expected);
		tep_print_event(library, &expected, &(struct tep_record){ .data = payload, .size = sizeof payload },
				"%s", TEP_PRINT_INFO);
		trace_seq_terminate(&expected);
		AUTO(out_free) struct out actual = { 0 };
		struct cursor in = cursor_over((struct span){ payload, sizeof payload }, big_endian);
		program_run(program, &in, &(struct function_finder){ find_nothing }, &actual);
		assert_text(out_string(&actual), expected.buffer);
		trace_seq_destroy(&expected);
	}
	tep_free(library);
}

TEST(programs_print_what_the_library_prints)
{
	uint64_t seed = 1;
	for (size_t i = 0; i < COUNT_OF(compiled_formats); i++) {
		compare_with_library(compiled_formats[i], false, &seed);
		compare_with_library(compiled_formats[i], true, &seed);
	}
}

/* One sample, whose `count` is given and whose `big` is an address in the kernel. */
static struct builder *traced(enum byte_order order, const char *print, const char *name, uint32_t count, size_t size)
{
	struct builder *b = builder_new(order);
	build_event(b, NULL, .type = EVENT_TRACEPOINT, .config = ID,
		    .sample_type = USUAL_FIELDS | SAMPLE_RAW | SAMPLE_CALLCHAIN);
	if (print)
		build_trace_format(b, "test", format_text(print));
	build_kernel(b, 0xffffffff81000000, 0x1000);
	uint8_t payload[PAYLOAD_SIZE] = { 0 };
	fill_payload(payload, name, order == BIG);
	put_number(payload + 28, count, 4, order == BIG);
	put_number(payload + 32, 0xffffffff81000108, 8, order == BIG);
	build_sample(b, 0, .pid = 7, .time = 1000, .raw = { payload, size }, .chain = WORDS(0x10));
	return b;
}

static const char *trace_text(const char *print, const char *name, uint32_t count, size_t size)
{
	const char *kallsyms = write_text(
		temp_path("kallsyms"), "ffffffff81000000 T _text\nffffffff81000100 T leaf\nffffffff81000200 T end\n");
	return perfsift_output("script", "-F", "trace", "--kallsyms", kallsyms, "-i",
			       builder_save(traced(LITTLE, print, name, count, size), AS_FILE));
}

TEST(default_line_in_files_and_pipes_of_both_byte_orders)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = traced(order, "\"%s %d\", __get_str(path), REC->count", "", 9, PAYLOAD_SIZE);
		const char *start = ":7       7 [000]     0.000001: test:demo: /bin 9\n\t              10 [unknown]";
		assert_text(perfsift_output("script", "-i", builder_save(b, AS_FILE)),
			    textf("%s ([unknown])\n\n", start));
		assert_text(perfsift_output("script", "-i", builder_save(b, AS_PIPE)), textf("%s\n\n", start));
	}
}

TEST(functions_are_named_by_programs_and_by_the_library)
{
	assert_text(trace_text("\"%pS %ps\", REC->big, REC->big", "", 0, PAYLOAD_SIZE), "leaf+0x8 leaf\n");
	assert_text(trace_text("\"%pS %s\", REC->big, __print_hex(REC->name, REC->count)", "AB", 2, PAYLOAD_SIZE),
		    "leaf+0x8 41 42\n");
}

/* Debian 12's library cannot print these. */
TEST(characters)
{
	assert_text(trace_text("\"%c%c\", REC->count ? 'F' : '-', REC->count", "", 65, PAYLOAD_SIZE), "FA\n");
}

TEST(hostile_payloads_do_no_harm)
{
	assert_text(trace_text("\"%d\", 8 / REC->count", "", 0, PAYLOAD_SIZE), "0\n");
	assert_text(trace_text("\"%s:%s:%d\", REC->name, __get_str(path), REC->count", "abcdef", 1, 12), "abcd::0\n");
	/* The library cannot be trusted with these, so it lists the fields. */
	assert_contains(trace_text("\"%o\", 8 / REC->count", "", 0, PAYLOAD_SIZE), " count=0 ");
	assert_contains(trace_text("\"%s\", __print_hex(REC->name, REC->count)", "", 1 << 30, PAYLOAD_SIZE),
			" count=1073741824 ");
}

TEST(control_characters_are_escaped_but_for_a_last_newline)
{
	assert_text(trace_text("\"%s\", REC->name", "a\nb\033\n", 0, PAYLOAD_SIZE), "a\\x0ab\\x1b\n\n");
	assert_text(trace_text("\"a\\n\\t%s\", REC->name", "\033", 0, PAYLOAD_SIZE), "a\n\t\\x1b\n");
}

TEST(a_missing_format_is_noted)
{
	const char *path = builder_save(traced(LITTLE, NULL, "", 0, PAYLOAD_SIZE), AS_FILE);
	struct outcome outcome = run_perfsift("script", "-F", "tid,trace", "-i", path);
	assert_text(outcome.out, "      7 \n");
	assert_contains(outcome.err, "no usable format");
}

TEST(a_pipe_keeps_its_stacks_unless_the_fields_leave_them_out)
{
	const char *path = builder_save(traced(LITTLE, "\"text\"", "", 0, PAYLOAD_SIZE), AS_PIPE);
	assert_contains(perfsift_output("script", "-F", "+dso", "-i", path), "text\n\t              10 [unknown] (");
	assert_lacks(perfsift_output("script", "-F", "-ip", "-i", path), "\t");
	/* perf adds the stack to this list. */
	assert_text(perfsift_output("script", "-F", "tid,trace", "-i", path), "      7 text\n");
}

TEST(the_tracing_data_of_a_pipe_does_not_end_the_other_commands)
{
	const char *path = builder_save(traced(LITTLE, "\"text\"", "", 0, PAYLOAD_SIZE), AS_PIPE);
	assert_true(starts_with(perfsift_output("evlist", "-i", path), "test:demo\n"));
	assert_contains(squeeze(perfsift_output("report", "--stats", "-i", path)), "SAMPLE events: 1 ");
}

TEST(report_shows_the_whole_text_of_a_lone_sample)
{
	const char *path = builder_save(traced(LITTLE, "\"longer than the heading\"", "", 0, PAYLOAD_SIZE), AS_FILE);
	assert_contains(perfsift_output("report", "--stdio", "-i", path), "longer than the heading");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(programs_print_what_the_library_prints),
		cmocka_unit_test(default_line_in_files_and_pipes_of_both_byte_orders),
		cmocka_unit_test(functions_are_named_by_programs_and_by_the_library),
		cmocka_unit_test(characters),
		cmocka_unit_test(hostile_payloads_do_no_harm),
		cmocka_unit_test(control_characters_are_escaped_but_for_a_last_newline),
		cmocka_unit_test(a_missing_format_is_noted),
		cmocka_unit_test(a_pipe_keeps_its_stacks_unless_the_fields_leave_them_out),
		cmocka_unit_test(the_tracing_data_of_a_pipe_does_not_end_the_other_commands),
		cmocka_unit_test(report_shows_the_whole_text_of_a_lone_sample),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
