/* Real recordings of examples/wordcount.c against what perf 7.3.8 printed for them. tools/make-fixtures makes both. */
#include "support/programs.h"

static const char *const names[] = { "wordcount", "zstd", "pipe", "group", "faults", "forks" };

static const char *recording(size_t index)
{
	return fixture_path(textf("%s/%s.data", index ? "recorded" : "../examples", names[index]));
}

static const char *script(const char *input, const char *piped, const char *jobs)
{
	return perfsift_output_from(piped, "script", "--ns", "--show-task-events", "--show-mmap-events", "-i", input,
				    "--symfs", fixture_path("../examples/symfs"), "--jobs", jobs);
}

TEST(script_prints_what_perf_printed)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_stored_text(script(recording(i), NULL, i % 2 ? "1" : "7"),
				   textf("recorded/%s.script.txt", names[i]));
}

TEST(standard_input_serves_as_well)
{
	assert_stored_text(script("-", fixture_path("recorded/pipe.data"), "2"), "recorded/pipe.script.txt");
}

/* perf's order of equal rows is an accident, so each row is looked for by itself. */
TEST(report_has_the_rows_that_perf_printed)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *stored = read_text(fixture_path(textf("recorded/%s.report.txt", names[i])));
		const char *actual = perfsift_output("report", "--stdio", "--no-children", "-g", "none", "-n", "-i",
						     recording(i), "--symfs", fixture_path("../examples/symfs"));
		char *rows = arena_string(test_arena(), without_comments(stored)), *rest = NULL;
		assert_int_equal(strlen(without_comments(actual)), strlen(rows));
		for (char *row = strtok_r(rows, "\n", &rest); row; row = strtok_r(NULL, "\n", &rest))
			assert_contains(actual, textf("\n%s\n", row));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(script_prints_what_perf_printed),
		cmocka_unit_test(standard_input_serves_as_well),
		cmocka_unit_test(report_has_the_rows_that_perf_printed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
