/* `stat` and `list` on this machine's kernel. The forms are perf 7.3.8's, and the counts follow from what is run. */
#include <math.h>
#include <regex.h>
#include <sys/mman.h>

#include "live/stat/metrics.h"
#include "support/subject.h"

#define run_stat(...) (subject(), run_perfsift("stat", "--all-user", __VA_ARGS__))

static void assert_form(struct outcome outcome, const char *pattern)
{
	regex_t form;
	assert_int_equal(regcomp(&form, pattern, REG_EXTENDED | REG_NOSUB), 0);
	int mismatch = regexec(&form, outcome.err, 0, NULL, 0);
	regfree(&form);
	if (mismatch)
		fail_msg("%s\nlacks the form\n%s", outcome.err, pattern);
}

/* It touches as many pages as its argument says. */
static const char *toucher(void)
{
	return compile(
		"gcc", "touch.c",
		"#include <stdlib.h>\n#include <sys/mman.h>\n"
		"int main(int count, char **words) { for (int left = atoi(words[1]); left; left--)\n"
		"*(volatile char *)mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1; return 0; }\n",
		"-O1");
}

TEST(the_three_forms_are_perfs)
{
	assert_form(run_stat("-e", "task-clock,faults", "true"),
		    "^\n Performance counter stats for 'true':\n\n[ 0-9.]{18} msec task-clock {60}\n[ 0-9]{18}      "
		    "faults {64}\n\n"
		    "[ 0-9.]{18} seconds time elapsed\n\n[ 0-9.]{18} seconds user\n[ 0-9.]{18} seconds sys\n\n\n$");
	assert_form(run_stat("-x,", "true"),
		    "\n[0-9]+,,page-faults,[0-9]+,100.00,[0-9.]+,faults/sec  page_faults_per_second\n");
	assert_form(
		run_stat("-j", "-r", "2", "-e", "faults", "true"),
		"^\\{\"counter-value\" : \"[0-9.]+\", \"unit\" : \"\", \"event\" : \"faults\", \"variance\" : [0-9.]+, "
		"\"event-runtime\" : [0-9]+, \"pcnt-running\" : 100.00}\n$");
	assert_form(run_stat("-x,", "-I", "9000", "--summary", "-e", "user_time", "true"),
		    "^[0-9.]+,<not counted>,[^\n]*\nsummary,[0-9]+,ns,user_time,");
	assert_form(run_stat("-x@", "--metric-only", "-M", "cs_per_second", "true"),
		    "^cs/sec  cs_per_second@\n[0-9.]+@\n$");
	assert_form(run_stat("-I", "20", "--interval-count", "2", "-e", "cs", "sleep", "0.5"),
		    "^#           time             counts unit events\n([ 0-9.]{16} [^\n]* cs +\n){2}$");
}

TEST(a_name_cannot_break_a_form)
{
	assert_form(run_stat("-x,", "-e", "software/config=2,period=9/", "true"),
		    "^[0-9]+,,\"software/config=2,period=9/\",");
	assert_form(run_stat("-j", "-e", "software/config=2,name=a\"b/", "true"), "\"event\" : \"a\\\\\"b\"");
}

TEST(children_are_counted_unless_left_out)
{
	const char *line = textf("%s 5000; true", toucher());
	assert_in_range(strtol(run_stat("-x,", "-e", "faults", "sh", "-c", line).err, NULL, 10), 5000, 5500);
	assert_in_range(strtol(run_stat("-x,", "-i", "-e", "faults", "sh", "-c", line).err, NULL, 10), 1, 500);
	assert_form(run_stat("-x,", "-D", "-1", "-e", "faults", "sh", "-c", line), "\n<not counted>,");
}

TEST(the_status_is_the_commands)
{
	const char *log = fresh_path();
	assert_status(run_stat("sh", "-c", "exit 7"), 7);
	assert_status(run_stat("--timeout", "20", "sleep", "60"), 143);
	assert_status(run_stat("-I", "10", "--interval-count", "1", "sh", "-c", "sleep 0.1; exit 5"), 5);
	assert_form(run_stat("sh", "-c", "kill -SEGV $$"), "sh: Segmentation fault");
	assert_form(run_stat("-x,", "-e", "faults", "--post", "false", "true"), ",faults,.*--post ended with status 1");
	assert_status(run_stat("/no/such/program"), 1);
	assert_status(run_stat("--pre", "false", "true"), 1);
	assert_status(run_stat("-A", "true"), 2);
	assert_status(run_stat("-r", "2", "--pre", textf("echo a >>%s", log), "--post", textf("echo c >>%s", log), "sh",
			       "-c", textf("echo b >>%s", log)),
		      0);
	assert_string_equal(tool_output("cat", log), "a\nb\nc\na\nb\nc\n");
}

TEST(a_comparison_finds_a_planted_difference)
{
	const char *program = toucher();
	struct outcome outcome = run_stat("-x", " ", "-r", "4", "-e", "faults", "--compare", textf("%s 1000", program),
					  textf("%s 3000", program));
	char *rest = (char *)outcome.err + strlen("faults");
	double a = strtod(rest, &rest), b = strtod(rest, &rest);
	assert_float_equal(b - a, 2000, 30);
	assert_form(outcome, " 4 more\n");
	assert_status(run_stat("--compare", "true", "false"), 1);
}

/* The quantiles are those of the tables of Student's t. */
TEST(margins_are_students)
{
	static const double quantiles[][2] = {
		{ 2, 12.706 }, { 10, 2.262 }, { 11, 2.228 }, { 31, 2.042 }, { 121, 1.980 }
	};
	for (size_t i = 0; i < COUNT_OF(quantiles); i++) {
		struct series series = { 0 };
		double count = quantiles[i][0];
		while (series.count < count)
			series_add(&series, series.count);
		assert_float_equal(series_error(&series), sqrt((count + 1) / 12), 1e-6);
		assert_float_equal(series_margin(&series) / series_error(&series), quantiles[i][1], 0.004);
	}
}

TEST(all_that_is_listed_of_software_can_be_counted)
{
	char *names = (char *)textf("%s", perfsift_output("list", "--raw-dump", "sw", "tool"));
	assert_contains(names, "page-faults ");
	for (const char *name; *(name = strsep(&names, " ")) != '\n';)
		assert_int_equal(run_stat("-e", name, "true").status == 0 || same_text(name, "cgroup-switches"), true);
	assert_contains(perfsift_output("list", "-j", "task-c"), "\t\"EventName\": \"task-clock\",\n");
}

/* A made counter has 1000 cycles from a quarter of its 4000 ns. Gives the count, and the rate in GHz. */
static double made_count(const char *cpus, double *rate)
{
	struct planned_event event = { .attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING, .cpus = cpus };
	const struct plan plan = { .events = { &event, 1 }, .online = "0-7" };
	const uint64_t words[] = { 1000, 4000, 1000 };
	AUTO_CLOSE int fd = memfd_create("counter", MFD_CLOEXEC);
	assert_int_equal(pwrite(fd, words, sizeof words, 0), sizeof words);
	AUTO(count_table_free) struct count_table table = { &plan };
	assert_true(count_table_start(&table));
	assert_true(count_table_read(&table, &(struct counters){ (struct plan *)&plan, { &(struct counter){ fd }, 1 } },
				     false));
	*rate = metric_value(&(struct metric){ .dividend = "cycles", .divisor = "clock", .factor = 1e-6 }, &table, 0,
			     0);
	return count_at(&table, 0, 0)->value;
}

TEST(turns_are_made_up_for_but_not_the_time_on_another_kind_of_core)
{
	double rate;
	assert_float_equal(made_count(NULL, &rate), 4000, 0);
	assert_float_equal(made_count("0-7", &rate), 4000, 0);
	assert_float_equal(made_count("0-3", &rate), 1000, 0);
	assert_float_equal(rate, 1, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_three_forms_are_perfs),
		cmocka_unit_test(a_name_cannot_break_a_form),
		cmocka_unit_test(children_are_counted_unless_left_out),
		cmocka_unit_test(the_status_is_the_commands),
		cmocka_unit_test(a_comparison_finds_a_planted_difference),
		cmocka_unit_test(margins_are_students),
		cmocka_unit_test(all_that_is_listed_of_software_can_be_counted),
		cmocka_unit_test(turns_are_made_up_for_but_not_the_time_on_another_kind_of_core),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
