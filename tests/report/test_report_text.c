/*
 * report, mem report and diff against what perf 7.3.8 printed, byte for byte. tools/make-fixtures writes the
 * transcript. The recordings are real, but for the SPE one.
 */
#include "support/programs.h"

/* From each `start` through the next `end`. */
static const char *without(const char *text, const char *start, const char *end)
{
	for (const char *found; (found = strstr(text, start));)
		text = textf("%.*s%s", (int)(found - text), text, strstr(found, end) + strlen(end));
	return text;
}

static const char *output_for(char *command_line, const char *jobs)
{
	const char *words[32] = { PERFSIFT_PROGRAM };
	size_t count = 1;
	for (const char *word; (word = strsep(&command_line, " "));)
		words[count++] = word;
	const char *const rest[] = { "--symfs", "../examples/symfs", "--jobs", jobs };
	assert_true(count + COUNT_OF(rest) < COUNT_OF(words));
	memcpy(words + count, rest, sizeof rest);
	const char *text = output_of((struct command){ .argv = words, .directory = TESTS_DIR });
	/* perf's `diff` lacks these comments. */
	return without(without(text, "# Total: ", "\n#\n"), "# Within sampling noise", "\n");
}

TEST(every_command_prints_what_perf_printed)
{
	char *rest = arena_string(test_arena(), read_text(fixture_path("report/perf-transcript.txt")));
	size_t commands = 0;
	while (rest) {
		char *line = strsep(&rest, "\n") + strlen("$ "), *next = strstr(rest, "\n$ ");
		const char *expected = textf("%s\n%.*s", line, next ? (int)(next + 1 - rest) : (int)strlen(rest), rest);
		const char *title = textf("%s", line);
		assert_text(textf("%s\n%s", title, output_for(line, commands++ % 2 ? "1" : "7")), expected);
		rest = next ? next + 1 : NULL;
	}
	assert_true(commands > 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_command_prints_what_perf_printed) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
