/* Vector registers by tracing, on this machine's kernel and CPU. The expected values are those that the subject loads.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "support/subject.h"

/* A software event never has the kernel's support for vectors. */
#define TRACED "-e", "cpu-clock", "-F", "2000", wanted_registers()

enum { MOST_THREADS = 8, ENOUGH_SAMPLES = 10 };

static bool has_zmm(void)
{
#ifdef __x86_64__
	return __builtin_cpu_supports("avx512f");
#else
	skip_because("the tracer is for x86-64");
	return false;
#endif
}

static const char *wanted_registers(void)
{
	static bool allowed;
	const char *flag = has_zmm() ? "--user-regs=ax,Zmm,opmask" : "--user-regs=ax,Ymm";
	if (!allowed && strstr(run_record(fresh_path(), "-e", "cpu-clock", flag, subject()).err, "may not be traced"))
		skip_because("no right to trace");
	allowed = true;
	return flag;
}

struct tally {
	const char *class;
	uint32_t vectors, words, masks;
	struct {
		int32_t tid;
		uint32_t samples, right;
	} threads[MOST_THREADS];
	size_t thread_count;
};

static bool holds_known_values(const struct tally *tally, const struct sift_sample *sample)
{
	uint64_t words[8], ax = 0;
	bool right = sift_sample_register(sample, SIFT_USER_REGISTERS, "AX", &ax, 1);
	for (uint64_t n = 0; right && n < tally->vectors; n++) {
		right = sift_sample_register(sample, SIFT_USER_REGISTERS, textf("%s%d", tally->class, (int)n), words,
					     8) == tally->words;
		/* The count changes every cycle or so, which shows that the vectors are of the very moment of the
		 * sample. */
		if (right && n == 0)
			right = words[0] - ax <= 1;
		for (uint64_t word = 0; right && n && word < tally->words; word++)
			right = words[word] == ((uint64_t)sample->tid << 32 | n << 8 | word);
	}
	for (uint32_t n = 0; right && n < tally->masks; n++)
		right = sift_sample_register(sample, SIFT_USER_REGISTERS, textf("OPMASK%u", n), words, 1) &&
			words[0] == 0x100 + n;
	return right;
}

static bool count_sample(void *context, const struct sift_sample *sample)
{
	struct tally *tally = context;
	if (!sample->frame->symbol || !same_text(sample->frame->symbol, "held_loop"))
		return true;
	size_t i = 0;
	while (i < tally->thread_count && tally->threads[i].tid != sample->tid)
		i++;
	if (i == MOST_THREADS)
		return false;
	tally->thread_count = MAX(tally->thread_count, i + 1);
	tally->threads[i].tid = sample->tid;
	tally->threads[i].samples++;
	tally->threads[i].right += holds_known_values(tally, sample);
	return true;
}

static struct tally tally_as(const char *path, struct tally tally)
{
	struct sift_recording *recording;
	assert_ok(sift_open(path, NULL, &recording, &err));
	assert_ok(sift_read(recording, count_sample, &tally, &err));
	assert_false(sift_damaged(recording));
	sift_close(recording);
	return tally;
}

static struct tally tally_of(const char *path)
{
	return tally_as(path, has_zmm() ? (struct tally){ "ZMM", 32, 8, 8 } : (struct tally){ "YMM", 16, 4 });
}

static void assert_known_values(struct tally tally, size_t threads)
{
	assert_int_equal(tally.thread_count, threads);
	for (size_t i = 0; i < threads; i++) {
		assert_in_range(tally.threads[i].samples, ENOUGH_SAMPLES, UINT32_MAX);
		assert_in_range(100 * tally.threads[i].right / tally.threads[i].samples, 95, 100);
	}
}

TEST(each_class_holds_the_known_values)
{
	const struct tally classes[] = { { "XMM", 16, 2 }, { "YMM", 16, 4 }, { "ZMM", 32, 8, 8 } };
	for (size_t i = 0; i < 2U + has_zmm(); i++) {
		const char *path = fresh_path();
		const char *flag = textf("--user-regs=AX,%s%s", classes[i].class, classes[i].masks ? ",OPMASK" : "");
		struct outcome outcome = run_record(path, TRACED, flag, subject(), "spin");
		assert_status(outcome, 0);
		assert_contains(outcome.err, "traced and stopped");
		assert_contains(outcome.err, "us a sample");
		assert_known_values(tally_as(path, classes[i]), 1);
	}
	if (!has_zmm())
		skip_because("this CPU has no ZMM or mask registers");
}

TEST(children_and_threads_are_followed)
{
	const char *path = fresh_path();
	assert_status(run_record(path, TRACED, subject(), "spin", "fork", "spin", "thread", "spin", "fork", "spin"), 0);
	assert_known_values(tally_of(path), 4);
	assert_status(run_record(path, TRACED, "-i", subject(), "spin", "fork", "spin"), 0);
	assert_known_values(tally_of(path), 1);
}

TEST(execs_are_followed)
{
	const char *path = fresh_path();
	assert_status(run_record(path, TRACED, subject(), "exec", "exec", "spin"), 0);
	assert_known_values(tally_of(path), 1);
	/* This thread takes over the id of its process. */
	assert_status(run_record(path, TRACED, subject(), "thread", "spin", "exec", "spin", "exit=3"), 3);
	assert_known_values(tally_of(path), 2);
}

TEST(vectors_go_with_stacks_groups_compression_and_pipes)
{
	const char *path = fresh_path();
	assert_status(run_record(path, TRACED, "-e", "{minor-faults,cs}", "--call-graph", "dwarf,1024", "-z", "-d",
				 subject(), "spin"),
		      0);
	assert_known_values(tally_of(path), 1);
	assert_contains(perfsift_output("script", "-F", "ip,sym", "-i", path), " held_loop\n");
	assert_status(
		run_command((struct command){ .argv = RECORD("-", TRACED, "-g", subject(), "spin"), .output = path }),
		0);
	assert_known_values(tally_of(path), 1);
}

TEST(the_report_finds_the_slow_instruction_before_each_sample)
{
	const char *path = fresh_path();
	assert_status(run_record(path, TRACED, subject(), "divide"), 0);
	char *row = (char *)without_comments(perfsift_output("report", "--simd", "--symbols", "divide", "-i", path));
	enum { DENORMAL_COLUMN = 5 };
	for (int column = 0; column < DENORMAL_COLUMN; column++) {
		row += strspn(row, " ");
		row += strcspn(row, " ");
	}
	assert_in_range(strtol(row, NULL, 10), 50, 100);
}

TEST(the_programs_own_signals_arrive_and_no_others)
{
	const char *path = fresh_path();
	assert_text(run_record(path, TRACED, subject(), "signals", "spin").out, "20 20 20 20 ");
	assert_known_values(tally_of(path), 1);
	assert_text(run_record(path, TRACED, subject(), "blocked-signal").out, "0 1 ");
	assert_text(run_record(path, TRACED, subject(), "job-control").out, "stopped 7 ");
	assert_known_values(tally_of(path), 2);
}

TEST(the_exit_status_is_the_programs)
{
	assert_status(run_record(fresh_path(), TRACED, subject(), "exit=42"), 42);
	assert_status(run_record(fresh_path(), TRACED, subject(), textf("raise=%d", SIGUSR2)), 128 + SIGUSR2);
	assert_status(run_record(fresh_path(), TRACED, "/no/such/program"), 1);
}

/* Samples with vectors are over 500 bytes, and the others under 100. */
enum { SIZE_WITH_VECTORS = 64 * 1024 };

TEST(a_thread_that_blocks_every_signal_gets_vectors_too)
{
	const char *path = fresh_path(), *gate = new_gate();
	struct child recorder = start_record(path, TRACED, subject(), "thread", "block-all", textf("while=%s", gate));
	await_file(path, SIZE_WITH_VECTORS);
	unlink(gate);
	struct outcome outcome = finish_command(recorder);
	assert_status(outcome, 0);
	assert_contains(outcome.err, "samples have no vector registers");
	assert_in_range(tally_of(path).threads[0].right, ENOUGH_SAMPLES, UINT32_MAX);
}

TEST(a_running_process_is_traced_and_let_go)
{
	const char *path = fresh_path(), *ready = fresh_path(), *gate = new_gate(), *wait = textf("while=%s", gate);
	const char *flag = wanted_registers();
	struct child target = start_command(
		(struct command){ .argv = STRINGS(subject(), "thread", textf("touch=%s", ready), wait, "exit=5") });
	await_file(ready, 0);
	struct child recorder = start_record(path, "-e", "cpu-clock", flag, "-p", textf("%d", target.pid));
	if (geteuid() == 0 || access("/proc/sys/kernel/yama", F_OK) != 0)
		await_file(path, SIZE_WITH_VECTORS);
	kill(recorder.pid, SIGINT);
	struct outcome outcome = finish_command(recorder);
	unlink(gate);
	assert_status(finish_command(target), 5);
	if (geteuid() != 0 && access("/proc/sys/kernel/yama", F_OK) == 0)
		skip_because("Yama may forbid tracing a process that is not a child");
	assert_status(outcome, 0);
	assert_known_values(tally_of(path), 1);
}

TEST(each_page_fault_is_sampled_once)
{
	const char *path = fresh_path();
	assert_status(run_record(path, "-e", "faults", "-c", "1", wanted_registers(), subject(), "pages"), 0);
	assert_in_range(count_occurrences(perfsift_output("script", "-F", "uregs", "-i", path), "MM[1][0]"), 1000,
			1200);
}

TEST(two_clocks_get_as_many_samples)
{
	const char *path = fresh_path();
	assert_status(run_record(path, "-e", "task-clock", TRACED, subject(), "spin", "spin", "spin", "spin", "spin",
				 "spin", "spin", "spin"),
		      0);
	const char *events = perfsift_output("script", "-F", "event", "-i", path);
	size_t first = count_occurrences(events, "task-clock");
	assert_in_range(count_occurrences(events, "cpu-clock"), first * 3 / 4, first * 4 / 3);
}

TEST(no_signal_that_a_thread_is_sent_merges_with_ours)
{
	assert_text(run_record(fresh_path(), "-e", "cpu-clock", "-F", "20000", wanted_registers(), subject(), "preempt")
			    .out,
		    "0 ");
}

/* The subject kills the recorder itself, so that it happens amid its samples, and then becomes our child. */
TEST(the_program_outlives_a_recorder_that_is_killed)
{
	const char *flag = wanted_registers();
	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	for (int round = 0; round < 3; round++) {
		int status;
		struct outcome outcome = run_record(fresh_path(), "-e", "cpu-clock", "-F", "20000", flag, subject(),
						    "helper", "spin", textf("to-parent=%d", SIGKILL), "spin", "exit=5");
		assert_status(outcome, 128 + SIGKILL);
		assert_true(waitpid(-1, &status, WUNTRACED) > 0);
		assert_int_equal(status, W_EXITCODE(5, 0));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_class_holds_the_known_values),
		cmocka_unit_test(children_and_threads_are_followed),
		cmocka_unit_test(execs_are_followed),
		cmocka_unit_test(vectors_go_with_stacks_groups_compression_and_pipes),
		cmocka_unit_test(the_report_finds_the_slow_instruction_before_each_sample),
		cmocka_unit_test(the_programs_own_signals_arrive_and_no_others),
		cmocka_unit_test(the_exit_status_is_the_programs),
		cmocka_unit_test(a_thread_that_blocks_every_signal_gets_vectors_too),
		cmocka_unit_test(a_running_process_is_traced_and_let_go),
		cmocka_unit_test(each_page_fault_is_sampled_once),
		cmocka_unit_test(two_clocks_get_as_many_samples),
		cmocka_unit_test(no_signal_that_a_thread_is_sent_merges_with_ours),
		cmocka_unit_test(the_program_outlives_a_recorder_that_is_killed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
