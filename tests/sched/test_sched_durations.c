/* Where perf gives a wrong duration or name. The expected values follow from each script. */
#include <inttypes.h>

#include "support/scheduled.h"
#include "support/test.h"

#define saved(script, ...) builder_save(build_schedule(script, __VA_ARGS__), AS_FILE)
#define sched(path, ...) squeeze(perfsift_output("sched", __VA_ARGS__, "-i", path))

TEST(a_wait_from_before_the_recording_is_not_counted)
{
	const char *path = saved("0 0 2 switch 1 1\n1 0 1 switch 0 3\n5 0 3 switch 1 1\n6 0 1 wake 2\n"
				 "7 0 1 switch 1 2\n10 0 2 switch 1 0\n");
	assert_contains(sched(path, "latency"), "t1:1 | 0 ns | 1 | 4.000 ms | 4.000 ms |");
	assert_contains(sched(path, "latency"), "t3:3 | 0 ns | 0 |");
	assert_contains(run_perfsift("sched", "latency", "-i", path).err, "2 of 4 delays have no known start");
	assert_contains(sched(path, "timehist", "-s"), "t2[2] -1 2 3.000 3.000 3.000 3.000 0.00 0");
	assert_contains(run_perfsift("sched", "timehist", "-i", path).err,
			"of 5 runs, 1 have no known start and 3 no known delay");
}

TEST(nothing_is_measured_across_lost_events)
{
	const char *path = saved("0 0 0 switch 0 1\n0.5 1 0 switch 0 3\n1 0 1 wake 2\n50 0 0 lost 7\n"
				 "50 0 1 switch 1 2\n51 0 2 wake 1\n53 0 2 switch 1 1\n54 1 3 switch 1 0\n");
	const char *text = sched(path, "timehist");
	assert_contains(text, "1.050000 lost 7 events on cpu 0");
	assert_contains(text, "t1[1] 0.000 0.000 0.000");
	assert_contains(text, "t2[2] 0.000 0.000 3.000");
	assert_contains(text, "t3[3] 0.000 0.000 53.500");
	text = sched(path, "latency");
	assert_contains(text, "t1:1 | 0 ns | 1 | 2.000 ms |");
	assert_contains(text, "t2:2 | 0 ns | 0 |");
	assert_contains(text, "lost events (7 out of");
}

TEST(a_run_whose_start_is_missing_is_unknown)
{
	const char *path = saved("0 0 1 switch 1 0\n9 0 1 switch 1 0\n");
	assert_contains(sched(path, "timehist"), "1.009000 [0000] t1[1] 0.000 0.000 0.000");
}

TEST(time_that_runs_backwards_gives_no_duration)
{
	struct builder *b = build_schedule("5 0 0 wake 1\n");
	build_round(b);
	build_round(b);
	for (uint64_t i = 0; i < 2; i++) {
		const char *fields = i ? "prev_pid=1 prev_state=1" : "next_pid=1";
		build_sample(b, 0, .pid = (int32_t)i, .time = NS_PER_SECOND + 2000 - 1000 * i,
			     .raw = payload_of(b, 0, "%s", fields));
		build_round(b);
		build_round(b);
	}
	const char *path = builder_save(b, AS_FILE);
	assert_contains(sched(path, "timehist"), "t1[1] 0.000 0.000 0.000");
	assert_contains(sched(path, "latency"), "t1:1 | 0 ns | 0 |");
}

TEST(a_thread_outlives_its_exit_record_and_a_fork_starts_another)
{
	const char *path = saved("0 0 0 switch 0 1\n1 0 1 fork 20\n1 0 1 wake 20\n2 0 1 switch 0 20\n"
				 "4 0 20 switch 0 1\n5 0 1 switch 0 20\n6 0 20 exit\n8 0 20 switch 32 1\n"
				 "9 0 1 fork 20\n9 0 1 wake 20\n16 0 1 switch 1 20\n17 0 20 switch 1 0\n");
	const char *text = sched(path, "timehist", "-S");
	assert_contains(text, "1.008000 [0000] t1[20] 1.000 1.000 3.000");
	assert_contains(text, "1.017000 [0000] t1[20] 0.000 7.000 1.000");
	assert_contains(text, "t1[20] 1 2 5.000 2.000 2.500 3.000 20.00 0\n");
	assert_contains(text, "t1[20] 1 1 1.000");
	assert_contains(sched(path, "latency"), "t1:(3) |");
}

static const char two_cpus[] =
	"0 0 0 wake 1\n1 0 0 switch 0 1\n2 1 0 switch 0 2\n3 0 1 switch 0 30\n"
	"4 0 30 migrate 1 0 1\n6 1 2 switch 2 1\n7 1 1 switch 1 0\n8 2 5 ran 5\n9 1 0 switch 0 2\n";

TEST(summaries_and_filters_tell_the_truth)
{
	const char *path = saved(two_cpus, .cpus = 4);
	const char *text = sched(path, "timehist", "-s");
	assert_contains(text, "t1[1] -1 2 3.000 1.000 1.500 2.000 33.33 1\n");
	assert_contains(text, "CPU 2 idle for 0.000 msec");
	assert_contains(text, "CPU 3 idle entire time window");
	assert_contains(sched(path, "timehist", "-s", "--time", "1.005,"),
			"t1[1] -1 1 1.000 1.000 1.000 1.000 0.00 0\n");
	assert_contains(sched(path, "timehist", "-sI", "--state"), "t1[1] -1 1 2.000 2.000 2.000 2.000 0.00 1\n");
	assert_contains(sched(path, "timehist", "-I", "-t", "1"), "<idle> 5.000 5.000 2.000");
	assert_contains(sched(path, "latency", "-C", "1"), "t1:1 | 0 ns | 1 | 3.000 ms |");
	assert_contains(sched(path, "latency"), "raw:30 |");
	assert_contains(sched(path, "map", "--task-name", "aw", "--fuzzy-name"), "*A0 - 1.003000 secs A0 => raw:30");
}

TEST(payloads_tell_threads_apart_in_a_pid_namespace)
{
	const char *path =
		saved("0 0 0 switch 0 1\n1 0 1 wake 2\n3 0 1 switch 0 2\n7 0 2 switch 1 1\n8 0 1 switch 1 0\n",
		      .namespace_shift = 1000);
	assert_contains(sched(path, "latency"), "t1:1 | 0 ns | 1 | 4.000 ms |");
	assert_contains(sched(path, "timehist"), "t1[1] 4.000 4.000 1.000");
}

TEST(state_letters_come_from_the_recorded_format)
{
	const char *path = saved("0 0 1 switch 1 2\n1 0 2 switch 64 3\n2 0 3 switch 1024 0\n",
				 .state_names = "{ 1, \"D\" }, { 64, \"x\" }");
	const char *text = sched(path, "timehist", "--state");
	assert_contains(text, "t1[1] 0.000 0.000 0.000 D");
	assert_contains(text, "t2[2] 0.000 0.000 1.000 x");
	assert_contains(text, "t3[3] 0.000 0.000 1.000 R");
}

TEST(an_impossible_cpu_is_damage)
{
	struct outcome outcome =
		run_perfsift("sched", "map", "-i", saved("0 0 1 switch 1 2\n1 2000000000 2 switch 1 0\n"));
	assert_int_equal(outcome.status, 3);
	assert_contains(outcome.err, "impossible CPU");
}

enum { CPUS = 3, THREADS = 9 };

/* In milliseconds. */
struct model {
	int32_t running[CPUS];
	uint64_t since[CPUS];
	struct model_thread {
		enum { ASLEEP, READY, RUNNING } phase;
		uint64_t ready_at, delays, delay, runs, run;
	} threads[THREADS + 1];
};

static void take_step(struct model *model, uint64_t now, uint64_t *seed, struct out *script)
{
	uint32_t cpu = (uint32_t)(next_random(seed) % CPUS);
	int32_t tid = (int32_t)(next_random(seed) % (THREADS + 1)), old = model->running[cpu];
	struct model_thread *thread = &model->threads[tid], *leaving = &model->threads[old];
	if (tid && thread->phase == ASLEEP) {
		out_printf(script, "%" PRIu64 " %u %d wake %d\n", now, cpu, old, tid);
		thread->phase = READY;
		thread->ready_at = now;
	} else if (tid ? thread->phase == READY : old != 0) {
		bool sleeps = old && (!tid || next_random(seed) % 2);
		out_printf(script, "%" PRIu64 " %u %d switch %d %d\n", now, cpu, old, sleeps, tid);
		leaving->phase = sleeps ? ASLEEP : READY;
		leaving->ready_at = now;
		leaving->runs++;
		leaving->run += now - model->since[cpu];
		thread->phase = RUNNING;
		thread->delays++;
		thread->delay += now - thread->ready_at;
		model->running[cpu] = tid;
		model->since[cpu] = now;
	}
}

TEST(random_schedules_add_up_for_any_number_of_jobs)
{
	for (uint64_t round = 1; round <= 3; round++) {
		uint64_t seed = round;
		struct model model = { 0 };
		AUTO(out_free) struct out script = { 0 };
		for (uint64_t now = 1; now < 20000; now += 1 + next_random(&seed) % 3)
			take_step(&model, now, &seed, &script);
		const char *path = saved(out_string(&script));
		const char *latency = sched(path, "latency"),
			   *text = sched(path, "timehist", "-Sw", "--state", "--jobs=3");
		assert_text(sched(path, "timehist", "-Sw", "--state", "--jobs=1"), text);
		for (int32_t tid = 1; tid <= THREADS; tid++) {
			const struct model_thread *thread = &model.threads[tid];
			uint64_t average = thread->delay * 1000000 / thread->delays;
			assert_contains(latency, textf("t%d:%d | 0 ns | %" PRIu64 " | %.3f ms |", tid, tid,
						       thread->delays, (double)average / 1e6));
			assert_contains(text, textf("t%d[%d] -1 %" PRIu64 " %" PRIu64 ".000 ", tid, tid, thread->runs,
						    thread->run));
		}
	}
}

TEST(a_window_cuts_a_run_but_not_the_delay_before_it)
{
	const char *path = saved("0 0 0 wake 1\n1 0 0 switch 0 1\n9 0 1 switch 1 0\n");
	assert_contains(sched(path, "timehist", "--time", "1.004,"), "t1[1] 0.000 1.000 5.000");
}

TEST(a_long_name_keeps_its_distance)
{
	struct builder *b = build_schedule("0 0 0 wake 1\n1 0 0 switch 0 1\n");
	build_comm(b, 1, 1, "kworker/u8:0-events_unbound");
	assert_contains(perfsift_output("sched", "latency", "-i", builder_save(b, AS_FILE)), "_unbound:1  |");
}

TEST(filters_choose_rows_and_change_no_wait)
{
	const char *path = saved(two_cpus);
	assert_contains(sched(path, "timehist", "-C", "1"), "t1[1] 3.000 3.000 1.000");
	assert_contains(sched(path, "timehist", "--time", "1.0005,"), "1.001000 [0000] <idle>");
	const char *summary = sched(path, "timehist", "-s");
	assert_contains(strstr(summary, "t1[1]"), "t2[2]");
}

TEST(formats_that_would_crash_the_library_are_kept_from_it)
{
	const char *path = saved("0 0 1 switch 1 2\n1 0 2 switch 1 0\n", .state_names = "{ REC->absent, \"S\" }");
	assert_contains(sched(path, "timehist", "--state"), "t2[2] 0.000 0.000 1.000 ?");

	struct builder *b = builder_new(LITTLE);
	build_tracepoint(b, "sched:sched_switch", "int state",
			 "\"%s\", __print_flags(REC->absent, \"|\", { 1, \"S\" })", 0);
	build_tracepoint(b, "sched:sched_waking", "char comm[1\001]", "\"%s\", REC->comm", 0);
	build_sample(b, 0, .pid = 1, .raw = payload_of(b, 0, "state=7"));
	build_sample(b, 1, .pid = 1, .raw = payload_of(b, 1, "comm=a"));
	struct outcome outcome = run_perfsift("script", "-i", builder_save(b, AS_FILE));
	assert_contains(outcome.out, "state=7");
	assert_contains(outcome.err, "no usable format for the tracepoint sched:sched_waking");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_from_before_the_recording_is_not_counted),
		cmocka_unit_test(nothing_is_measured_across_lost_events),
		cmocka_unit_test(a_run_whose_start_is_missing_is_unknown),
		cmocka_unit_test(time_that_runs_backwards_gives_no_duration),
		cmocka_unit_test(a_thread_outlives_its_exit_record_and_a_fork_starts_another),
		cmocka_unit_test(summaries_and_filters_tell_the_truth),
		cmocka_unit_test(payloads_tell_threads_apart_in_a_pid_namespace),
		cmocka_unit_test(state_letters_come_from_the_recorded_format),
		cmocka_unit_test(an_impossible_cpu_is_damage),
		cmocka_unit_test(random_schedules_add_up_for_any_number_of_jobs),
		cmocka_unit_test(a_window_cuts_a_run_but_not_the_delay_before_it),
		cmocka_unit_test(a_long_name_keeps_its_distance),
		cmocka_unit_test(filters_choose_rows_and_change_no_wait),
		cmocka_unit_test(formats_that_would_crash_the_library_are_kept_from_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
