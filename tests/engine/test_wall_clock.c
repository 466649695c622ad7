/* Wall-clock profiles of generated recordings, whose threads' lives are known by construction. */
#include <inttypes.h>

#include "support/waiting.h"

static const char *rows(const char *path, const char *keys)
{
	return squeeze(without_comments(
		perfsift_output("report", "-i", path, scene_symfs(), "-q", "-g", "none", "--no-children", "-F", keys)));
}

TEST(folded_stacks_hold_every_state_by_default)
{
	for (enum form form = AS_FILE; form <= AS_COMPRESSED; form++)
		assert_text(perfsift_output("export", "--format=folded", scene_symfs(), "-i",
					    contended_scene(form % 2 ? BIG : LITTLE, form)),
			    "app;main;pthread_mutex_lock;[blocked] 60000000\n"
			    "app;main;pthread_mutex_lock;[runnable] 10000000\n"
			    "app;main;work 30000000\n"
			    "holder;main;work 70000000\n"
			    "idler;main;poll;[blocked] 300000000\n");
}

TEST(wake_ups_have_the_stack_of_the_waker)
{
	assert_text(perfsift_output("export", "--format=folded", "-e", "wake-ups", scene_symfs(), "-i",
				    contended_scene(LITTLE, AS_FILE)),
		    "holder;main;pthread_mutex_unlock;[woke app] 60000000\n");
	assert_contains(rows(contended_scene(LITTLE, AS_FILE), "period,wakee,waker"), "60000000 7:app 8:holder\n");
}

TEST(the_recorded_events_can_still_be_had)
{
	const char *path = contended_scene(LITTLE, AS_FILE);
	assert_text(perfsift_output("export", "--format=folded", "-e", "cpu-clock", scene_symfs(), "-i", path),
		    "app;main;work 2000000\nholder;main;work 1000000\n");
	assert_contains(perfsift_output("report", "--no-wall-clock", "-i", path), "# Samples: 3  of event 'cpu-clock'");
	assert_lacks(perfsift_output("script", "-i", path), "wall-clock");
	assert_contains(perfsift_output("script", "--wall-clock", "-F", "period,state", "-i", path), "60000000");
}

TEST(an_idle_pool_comes_last_and_as_one)
{
	const char *path = contended_scene(LITTLE, AS_FILE);
	assert_text(squeeze(without_comments(squeeze(perfsift_output("report", "--waits", scene_symfs(), "-i", path)))),
		    "70.00 ms 100.0% 0.0% 0.0% 0.0% holder 8\n"
		    "100.00 ms 30.0% 10.0% 60.0% 0.0% app 7\n"
		    "60.00 ms 60.0% 1x blocked in pthread_mutex_lock < main\n"
		    "60.00 ms 60.0% 1x held by holder 8 until pthread_mutex_unlock < main\n"
		    "300.00 ms 0.0% 0.0% 100.0% 0.0% idler 20 and 2 like it\n"
		    "300.00 ms 100.0% 3x blocked in poll < main\n");
	assert_contains(perfsift_output("report", scene_symfs(), "-i", path), "held by holder 8");
}

TEST(a_time_range_takes_its_part_of_a_wait)
{
	assert_text(perfsift_output("export", "--format=folded", "--comms=app", "--time=1.05,1.075", scene_symfs(),
				    "-i", contended_scene(LITTLE, AS_FILE)),
		    "app;main;pthread_mutex_lock;[blocked] 20000000\napp;main;pthread_mutex_lock;[runnable] 5000000\n");
}

TEST(a_loss_makes_time_unknown_and_no_wait)
{
	struct scene scene = scene_new(LITTLE);
	scene_sample(scene, CLOCK, PID, 10, IN_WORK, (struct span){ 0 });
	scene_leave(scene, PID, 10, IN_LOCK, false);
	scene.b->now = START + 40 * MS;
	build_record(scene.b, RECORD_LOST, 0, WORDS(EVENT_ID(0), 5));
	scene_switch(scene, PID, 50, 0);
	scene_sample(scene, CLOCK, PID, 100, IN_WORK, (struct span){ 0 });
	const char *path = builder_save(scene.b, AS_FILE);
	assert_text(rows(path, "period,state"), "60000000 running\n40000000 unknown\n");
	assert_contains(run_perfsift("report", "-i", path).err,
			"0.040 s of the threads' time (40.0%) is of unknown state");
}

TEST(a_wait_that_began_before_the_recording_is_not_invented)
{
	struct scene scene = scene_new(LITTLE);
	scene_switch(scene, 9, 50, 0);
	scene_sample(scene, CLOCK, 9, 60, IN_WORK, (struct span){ 0 });
	struct outcome outcome = run_perfsift("export", "--format=folded", "--tid=9", scene_symfs(), "-i",
					      builder_save(scene.b, AS_FILE));
	assert_text(outcome.out, ":9;main;work 10000000\n");
	assert_contains(outcome.err, "1 threads were waiting as the recording began");
}

TEST(the_states_of_random_threads_add_up_to_their_lives)
{
	enum { THREADS = 5, RUNNING = 0, RUNNABLE, BLOCKED, STEPS = 3000 };
	static const char *const names[] = { "running", "runnable", "blocked" };
	for (uint64_t round = 1; round <= 4; round++) {
		struct scene scene = scene_new(LITTLE);
		uint64_t seed = round, times[THREADS][3] = { 0 };
		int32_t states[THREADS] = { 0 };
		for (int32_t i = 0; i < THREADS; i++)
			scene_spawn(scene, 10 + i, 0, textf("t%d", i));
		for (uint64_t ms = 1; ms <= STEPS; ms++) {
			for (int32_t i = 0; i < THREADS; i++)
				times[i][states[i]] += MS;
			int32_t i = (int32_t)(next_random(&seed) % THREADS), next = (int32_t)(next_random(&seed) % 3);
			if (states[i] == BLOCKED)
				scene_wake(scene, PID, 10 + i, ms);
			else if (states[i] == RUNNABLE)
				scene_switch(scene, 10 + i, ms, 0);
			else if (next == RUNNING)
				scene_sample(scene, CLOCK, 10 + i, ms, IN_WORK, (struct span){ 0 });
			else
				scene_leave(scene, 10 + i, ms, IN_POLL, next == RUNNABLE);
			states[i] = states[i] == RUNNING ? next : states[i] - 1;
		}
		const char *path = builder_save(scene.b, AS_FILE), *text = rows(path, "comm,state,period");
		for (int32_t i = 0; i < THREADS; i++)
			for (int32_t kind = 0; kind < 3; kind++)
				assert_contains(text, textf("t%d %s %" PRIu64 "\n", i, names[kind], times[i][kind]));
		assert_text(perfsift_output("report", "--jobs=1", "-i", path),
			    perfsift_output("report", "--jobs=5", "-i", path));
	}
}

TEST(waits_that_perf_measured_join_its_samples)
{
	struct builder *b = builder_new(LITTLE);
	const uint64_t fields = USUAL_FIELDS | SAMPLE_CALLCHAIN;
	build_event(b, "cycles", .sample_type = fields, .sample_period = 1000, .flags = BIT(ATTR_FREQ));
	build_event(b, "offcpu-time", EVENT_SOFTWARE, .config = SOFTWARE_BPF_OUTPUT, .sample_type = fields);
	build_comm(b, PID, PID, "app");
	build_mmap(b, .pid = PID, .start = CODE, .length = 0x1000, .path = "//anon");
	build_sample(b, 0, .pid = PID, .time = START, .ip = IN_WORK, .period = 123456,
		     .chain = WORDS(CONTEXT_USER, IN_WORK));
	build_sample(b, 1, .pid = PID, .time = UINT64_MAX - 9, .ip = IN_POLL, .period = 9 * (uint64_t)MS,
		     .chain = WORDS(CONTEXT_USER, IN_POLL));
	const char *path = builder_save(b, AS_FILE);
	assert_text(perfsift_output("export", "--format=folded", scene_symfs(), "-i", path),
		    "app;poll;[blocked] 9000000\napp;work 1000000\n");
	assert_contains(run_perfsift("report", "-i", path).err, "--wall-clock");
}

/* A thread that lives for a second, with so many samples of a millisecond, beside an idle one. */
static const char *warnings_with(uint64_t samples)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", EVENT_SOFTWARE, .sample_period = MS, .flags = BIT(ATTR_ENABLE_ON_EXEC));
	b->now = START;
	build_exec(b, PID, "app");
	build_fork(b, PID, 8, PID, PID);
	build_sample(b, 0, .pid = PID, .tid = 8, .ip = IN_WORK);
	for (uint64_t i = 1; i <= samples; i++)
		build_sample(b, 0, .pid = PID, .time = START + i * MS, .ip = IN_WORK);
	b->now = START + 1000 * MS;
	build_exit(b, PID, 8);
	build_exit(b, PID, PID);
	return run_perfsift("report", "-i", builder_save(b, AS_FILE)).err;
}

TEST(a_plain_profile_says_when_its_threads_mostly_waited)
{
	assert_contains(warnings_with(200), "ran for only 20% of their lives");
	assert_contains(warnings_with(200), "--off-cpu");
	assert_lacks(warnings_with(900), "--off-cpu");
}

TEST(a_recording_without_switches_is_refused)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	struct outcome outcome = run_perfsift("report", "--waits", "-i", builder_save(b, AS_FILE));
	assert_int_not_equal(outcome.status, 0);
	assert_contains(outcome.err, "record with --off-cpu");
}

TEST(cpu_time_is_compared_with_cpu_time)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", EVENT_SOFTWARE);
	build_sample(b, 0, .pid = PID, .ip = IN_WORK, .period = 2 * (uint64_t)MS);
	const char *plain = builder_save(b, AS_FILE), *waiting = contended_scene(LITTLE, AS_FILE);
	assert_contains(perfsift_output("diff", plain, waiting), "# Total: 2.00 ms -> 3.00 ms");
	assert_contains(run_perfsift("diff", waiting, plain).err, "give --no-wall-clock");
	assert_contains(perfsift_output("diff", waiting, waiting), "# Total: 470.00 ms -> 470.00 ms");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_stacks_hold_every_state_by_default),
		cmocka_unit_test(wake_ups_have_the_stack_of_the_waker),
		cmocka_unit_test(the_recorded_events_can_still_be_had),
		cmocka_unit_test(an_idle_pool_comes_last_and_as_one),
		cmocka_unit_test(a_time_range_takes_its_part_of_a_wait),
		cmocka_unit_test(a_loss_makes_time_unknown_and_no_wait),
		cmocka_unit_test(a_wait_that_began_before_the_recording_is_not_invented),
		cmocka_unit_test(the_states_of_random_threads_add_up_to_their_lives),
		cmocka_unit_test(waits_that_perf_measured_join_its_samples),
		cmocka_unit_test(a_plain_profile_says_when_its_threads_mostly_waited),
		cmocka_unit_test(a_recording_without_switches_is_refused),
		cmocka_unit_test(cpu_time_is_compared_with_cpu_time),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
