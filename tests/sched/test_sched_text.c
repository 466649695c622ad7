/* The stored texts are perf 7.3.8's for the recording that usual.script describes. */
#include "support/scheduled.h"
#include "support/test.h"

static const struct {
	const char *name, *words[5];
} cases[] = {
	{ "latency", { "latency", "-H" } },
	{ "latency-linear", { "latency", "-pH", "--sort=runtime", "--hist-mode=linear" } },
	{ "latency-window", { "latency", "--time=1.002,1.008" } },
	{ "timehist", { "timehist" } },
	{ "timehist-wakeups", { "timehist", "-wM", "--no-call-graph" } },
	{ "timehist-columns", { "timehist", "-wMVnP", "--state", "--show-prio" } },
	{ "timehist-window", { "timehist", "--time=1.001,1.008", "--tid=2,3", "--max-stack=1" } },
	{ "timehist-thread", { "timehist", "-SwM", "--tid=2" } },
	{ "timehist-waits", { "timehist", "-s", "--state", "--pid=1,2,3" } },
	{ "timehist-cpu", { "timehist", "--cpu=0", "--prio=100-101" } },
	{ "timehist-idle", { "timehist", "-ISM" } },
	{ "timehist-summary", { "timehist", "-sM" } },
	{ "map", { "map" } },
	{ "map-compact", { "map", "--compact", "--cpus=1" } },
	{ "map-names", { "map", "--task-name=t1,t3" } },
};

static struct builder *usual(enum byte_order order)
{
	return build_schedule(read_text(fixture_path("sched/usual.script")), order, .stacks = true);
}

static const char *sched_output(const char *const *words, const char *path)
{
	const char *argv[12] = { PERFSIFT_PROGRAM, "sched", "-i", path };
	size_t count = 4;
	if (same_text(words[0], "timehist"))
		argv[count++] = textf("--kallsyms=%s", schedule_kallsyms());
	while (*words)
		argv[count++] = *words++;
	return output_of((struct command){ argv });
}

TEST(text_is_perfs_in_files_and_pipes_of_both_byte_orders)
{
	const char *paths[] = { builder_save(usual(LITTLE), AS_FILE), builder_save(usual(BIG), AS_PIPE) };
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		for (size_t form = 0; form < COUNT_OF(paths); form++)
			assert_stored_text(sched_output(cases[i].words, paths[form]),
					   textf("sched/%s.txt", cases[i].name));
}

TEST(script_is_script)
{
	const char *path = builder_save(usual(LITTLE), AS_FILE);
	const char *text = perfsift_output("sched", "-i", path, "script", "-F", "time");
	assert_contains(text, "1.000500:");
	assert_text(text, perfsift_output("script", "-i", path, "-F", "time"));
}

static void assert_refused(struct outcome outcome, int status, const char *words)
{
	assert_int_equal(outcome.status, status);
	assert_contains(outcome.err, words);
	assert_text(outcome.out, "");
}

TEST(what_cannot_be_done_is_refused)
{
	const char *path = builder_save(usual(LITTLE), AS_FILE);
	assert_refused(run_perfsift("sched"), 2, "needs one of record, latency");
	assert_refused(run_perfsift("sched", "replay"), 2, "lacks `sched replay`");
	assert_refused(run_perfsift("sched", "stats", "record", "--help"), 2, "lacks `sched stats`");
	assert_refused(run_perfsift("sched", "latency", "-s", "avg,size"), 2, "'size' is none of");
	assert_refused(run_perfsift("sched", "latency", "--hist-mode", "x"), 2, "neither log nor linear");
	assert_refused(run_perfsift("sched", "latency", "-i", path, "--time", "1,2 3,4"), 2, "one span");
	assert_refused(run_perfsift("sched", "timehist", "-sw"), 2, "use -S");
	assert_refused(run_perfsift("sched", "map", "--fuzzy-name"), 2, "needs --task-name");
	path = builder_save(build_schedule("1 0 1 wake 2\n"), AS_FILE);
	assert_refused(run_perfsift("sched", "timehist", "-i", path), 1, "no samples of sched:sched_switch");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_perfs_in_files_and_pipes_of_both_byte_orders),
		cmocka_unit_test(script_is_script),
		cmocka_unit_test(what_cannot_be_done_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
