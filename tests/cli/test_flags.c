/* No flag is taken and then ignored. */
#include "support/builder.h"

static const char *one_sample(void)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_sample(b, 0, .pid = 7);
	return builder_save(b, AS_FILE);
}

static struct outcome run_line(const char *line, const char *path)
{
	return run_command(
		(struct command){ STRINGS("sh", "-c", textf("exec $0 %s -i $1", line), PERFSIFT_PROGRAM, path) });
}

TEST(a_flag_that_a_mode_has_no_use_for_is_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "report --simd -F overhead", "--fields does not go with --simd" },
		{ "report --simd -g graph", "--call-graph does not go with --simd" },
		{ "report --stats -c ls", "--comms does not go with --stats" },
		{ "report --stats -D", "--stats does not go with --dump-raw-trace" },
		{ "report --header-only -s sym", "--sort does not go with --header-only" },
		{ "report --lanes f32", "--lanes is for -D" },
		{ "report -H --children", "--children does not go with -H" },
		{ "script --header-only --ns", "--ns does not go with --header-only" },
		{ "script -i other.data", "takes one -i" },
		{ "annotate --data-type --asm-raw", "--asm-raw does not go with --data-type" },
		{ "c2c report --stats -c tid", "--coalesce does not go with --stats" },
		{ "buildid-list -k", "take no other flag" },
		{ "export --format folded --with-arguments", "is for --format html" },
	};
	const char *path = one_sample();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome run = run_line(cases[i][0], path);
		assert_contains(run.err, cases[i][1]);
		assert_int_equal(run.status, 2);
	}
}

TEST(what_is_so_anyway_may_be_asked_for)
{
	const char *path = one_sample();
	assert_int_equal(run_line("report --stats --stdio -f --no-children -g none --symfs /none", path).status, 0);
	assert_contains(run_line("report -I", path).out, "# hostname : test");
}

TEST(timings_go_to_standard_error_and_leave_the_text_alone)
{
	const char *path = one_sample();
	struct outcome timed = run_line("report --timings", path);
	assert_text(timed.out, run_line("report", path).out);
	for (const char *const *phase = STRINGS("\nopen ", "\nread ", "\nanalyse ", "\nprint ", "\ntotal "); *phase;
	     phase++)
		assert_contains(timed.err, *phase);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flag_that_a_mode_has_no_use_for_is_refused_by_name),
		cmocka_unit_test(what_is_so_anyway_may_be_asked_for),
		cmocka_unit_test(timings_go_to_standard_error_and_leave_the_text_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
