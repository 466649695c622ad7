/* `perfsift record` on this machine's kernel, with tasks that the test starts. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "live/events/host.h"
#include "support/subject.h"

enum { ENOUGH_SAMPLES = 10, SIZE_WITH_SAMPLES = 128 * 1024 };

/* Big samples soon fill a buffer, which the recorder then writes. */
#define HASTY "--call-graph", "dwarf,4096", "-m", "64K"

static const char *loop_samples(const char *path)
{
	struct outcome outcome = run_perfsift("script", "-F", "tid,ip,sym", "-G", "--symbols", "held_loop", "-i", path);
	assert_status(outcome, 0);
	assert_in_range(count_occurrences(outcome.out, " held_loop\n"), ENOUGH_SAMPLES, SIZE_MAX);
	return outcome.out;
}

static size_t threads_in_loop(const char *path)
{
	loop_samples(path);
	return count_occurrences(
		perfsift_output("report", "--stdio", "--no-children", "-g", "none", "-s", "pid,sym", "-i", path),
		" held_loop");
}

TEST(a_command_is_recorded_with_its_threads_and_children)
{
	const char *path = fresh_path();
	struct outcome outcome = run_record(path, "--no-all-user", subject(), "spin", "fork", "spin", "thread", "spin");
	assert_status(outcome, 0);
	assert_int_equal(threads_in_loop(path), 3);
	assert_contains(
		outcome.err,
		textf("(%zu samples)", count_occurrences(perfsift_output("script", "-F", "tid", "-i", path), "\n")));
	assert_status(run_record(path, "--no-inherit", subject(), "spin", "fork", "spin"), 0);
	assert_int_equal(threads_in_loop(path), 1);
}

TEST(the_header_describes_the_machine_and_the_binaries)
{
	const char *path = fresh_path();
	assert_status(run_record(path, "-q", subject(), "spin"), 0);
	const char *header = perfsift_output("report", "--header-only", "-I", "-i", path);
	assert_contains(header, textf("# hostname : %s", tool_output("uname", "-n")));
	assert_contains(header, textf("# os release : %s", tool_output("uname", "-r")));
	assert_contains(header, textf("# arch : %s", tool_output("uname", "-m")));
	assert_contains(header, textf("# nrcpus online : %ld\n", sysconf(_SC_NPROCESSORS_ONLN)));
	assert_contains(header, textf("# cmdline : perfsift record --all-user -o %s -q %s spin", path, subject()));
	assert_contains(header, "# time of last sample");

	const char *id = strstr(tool_output("readelf", "-n", subject()), "Build ID: ");
	assert_non_null(id);
	assert_contains(perfsift_output("buildid-list", "-i", path),
			textf("%.40s %s\n", id + strlen("Build ID: "), subject()));
}

TEST(stacks_reach_the_caller)
{
	const char *path = fresh_path();
	assert_status(run_record(path, "-e", "faults:u", "-c", "1", "--call-graph", "dwarf", subject(), "spin"), 0);
	assert_contains(perfsift_output("script", "-F", "ip,sym", "-i", path), " main\n");
}

/* Root gives up its capabilities for this. */
TEST(an_ordinary_user_gets_stacks)
{
	const char *const ways[] = { "fp", "dwarf" };
	struct host host = this_host();
	int64_t paranoia = host_number(&host, 2, "/proc/sys/kernel/perf_event_paranoid");
	host_free(&host);
	if (paranoia > 2)
		skip_because("kernel.perf_event_paranoid lets no ordinary user record");
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		const char *path = fresh_path();
		const char *const *argv = STRINGS("setpriv", "--bounding-set=-all", "--inh-caps=-all", PERFSIFT_PROGRAM,
						  "record", "-o", path, "--call-graph", ways[i], subject(), "spin");
		assert_status(run_command((struct command){ .argv = argv + (geteuid() == 0 ? 0 : 3) }), 0);
		loop_samples(path);
	}
}

TEST(the_exit_status_is_the_commands)
{
	assert_status(run_record(fresh_path(), subject(), "exit=42"), 42);
	assert_status(run_record(fresh_path(), subject(), textf("raise=%d", SIGUSR2)), 128 + SIGUSR2);
}

TEST(an_earlier_file_is_kept)
{
	const char *path = write_text(fresh_path(), "earlier"), *old = textf("%s.old", path);
	assert_status(run_record(path, "-e", "no-such-event", subject()), 2);
	struct outcome outcome = run_record(path, "/no/such/program");
	assert_status(outcome, 1);
	assert_contains(outcome.err, "cannot run /no/such/program: No such file");
	assert_text(read_text(path), "earlier");

	assert_int_equal(mkdir(old, 0700), 0);
	assert_contains(run_record(path, subject()).err, "cannot keep the earlier recording");
	assert_text(read_text(path), "earlier");
	rmdir(old);

	assert_status(run_record(path, subject(), "spin"), 0);
	assert_text(read_text(old), "earlier");
	loop_samples(path);
}

TEST(a_pipe_gets_the_recording_and_not_the_commands_output)
{
	const char *piped = "\"$0\" record --all-user $1 sh -c 'echo chatter; exec \"$0\" spin' \"$2\" | \"$0\" script "
			    "-F ip,sym -i -";
	const char *const flags[] = { "-o -", "", "-z -o /dev/stdout" };
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		struct outcome outcome = run_command(
			(struct command){ .argv = STRINGS("sh", "-c", piped, PERFSIFT_PROGRAM, flags[i], subject()) });
		assert_status(outcome, 0);
		assert_contains(outcome.err, "chatter\n");
		assert_in_range(count_occurrences(outcome.out, " held_loop\n"), ENOUGH_SAMPLES, SIZE_MAX);
	}
}

TEST(compression_shrinks_the_file)
{
	const char *path = fresh_path();
	assert_status(run_record(path, "-z", "--call-graph", "dwarf", subject(), "spin"), 0);
	size_t samples = count_occurrences(loop_samples(path), "\n");
	assert_in_range(read_bytes(path).size, 1, samples * 8192 / 2);
}

TEST(running_tasks_are_recorded)
{
	const char *ready = fresh_path(), *gate = new_gate(), *path = fresh_path(), *idle_path = fresh_path();
	struct child target = start_command((struct command){
		.argv = STRINGS(subject(), "thread", textf("touch=%s", ready), textf("while=%s", gate)) });
	const char *pid = textf("%d", target.pid);
	await_file(ready, 0);
	/* The first thread only waits for the second. */
	assert_status(run_record(idle_path, "-t", pid, subject(), "spin"), 0);
	/* The recording ends with the process, and the command that timed it has not failed. */
	struct child recorder = start_record(path, HASTY, "-p", pid, "sleep", "1000");
	await_file(path, SIZE_WITH_SAMPLES);
	unlink(gate);
	assert_status(finish_command(target), 0);
	assert_status(finish_command(recorder), 0);
	assert_int_equal(threads_in_loop(path), 1);
	assert_lacks(perfsift_output("script", "-F", "ip,sym", "-i", idle_path), "held_loop");
	assert_contains(run_record(path, "-p", pid).err, textf("there is no process %s", pid));
}

TEST(ctrl_c_ends_the_command_and_leaves_a_whole_file)
{
	const char *path = fresh_path(), *ready = fresh_path(), *program = subject();
	AUTO_CLOSE int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (terminal < 0 || unlockpt(terminal) != 0)
		skip_because("there are no pseudo-terminals");
	struct child recorder = start_command((struct command){
		.argv = STRINGS("sh", "-c", "exec setsid --ctty env --default-signal=INT \"$@\" <\"$0\"",
				ptsname(terminal), PERFSIFT_PROGRAM, "record", "-o", path, program, "spin",
				textf("touch=%s", ready), "forever") });
	await_file(ready, 0);
	assert_int_equal(write(terminal, "\3", 1), 1);
	assert_status(finish_command(recorder), 128 + SIGINT);
	loop_samples(path);
}

TEST(a_signal_for_the_recorder_is_passed_on)
{
	const char *path = fresh_path();
	assert_status(run_record(path, subject(), "spin", textf("to-parent=%d", SIGTERM), "forever"), 128 + SIGTERM);
	loop_samples(path);
}

TEST(a_full_disk_is_reported_and_the_start_is_kept)
{
	const char *const flags[] = { "--compression-level=0", "-z" }, *const limits[] = { "--fsize=200000",
											   "--fsize=20000" };
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		const char *path = fresh_path();
		struct outcome outcome = run_command(
			(struct command){ .argv = STRINGS(need_tool("prlimit"), limits[i], PERFSIFT_PROGRAM, "record",
							  "-o", path, flags[i], HASTY, subject(), "forever") });
		assert_status(outcome, 1);
		assert_contains(outcome.err, "cannot write the recording: File too large");
		assert_contains(outcome.err, "can be read");
		loop_samples(path);
	}
	struct outcome outcome = run_record("/dev/full", subject(), "forever");
	assert_status(outcome, 1);
	assert_contains(outcome.err, "No space left on device");
}

TEST(lost_records_are_counted_and_written)
{
	const char *path = fresh_path();
	struct outcome outcome = run_record(path, "-I", "-m", "1", subject(), textf("to-parent=%d", SIGSTOP), "spin",
					    "spin", textf("to-parent=%d", SIGCONT), "spin");
	assert_status(outcome, 0);
	assert_contains(outcome.err, "because a buffer was full; raise -m");
	assert_contains(run_perfsift("report", "--stats", "-i", path).out, " LOST");
}

TEST(a_killed_recorder_leaves_its_samples)
{
	const char *path = fresh_path(), *gate = new_gate();
	struct child recorder = start_record(path, HASTY, subject(), textf("while=%s", gate));
	await_file(path, SIZE_WITH_SAMPLES);
	kill(recorder.pid, SIGKILL);
	assert_status(finish_command(recorder), 128 + SIGKILL);
	unlink(gate);
	struct outcome outcome = run_perfsift("script", "-F", "ip,sym", "-G", "-i", path);
	assert_status(outcome, 3);
	assert_contains(outcome.out, " held_loop\n");
}

TEST(a_tracepoint_is_recorded_with_its_format)
{
	const char *path = fresh_path(), *program = subject();
	struct host host = this_host();
	bool readable = host_tracefs(&host);
	host_free(&host);
	if (!readable || geteuid() != 0)
		skip_because("tracepoints take root and a mounted tracefs");
	assert_status(run_record(path, "--no-all-user", "-e", "sched:sched_process_e*", program, "exec"), 0);
	const char *text = perfsift_output("script", "-i", path);
	assert_int_equal(count_occurrences(text, textf("sched:sched_process_exec: filename=%s pid=", program)), 2);
	assert_contains(text, "sched:sched_process_exit: comm=subject pid=");
}

TEST(perf_reads_the_same_samples)
{
	const char *const flags[][2] = { { "-o", "-" },
					 { "-gz", "--no-all-user" },
					 { "-dW", "-I" },
					 { "-e", "{cpu-clock,faults}" },
					 { "--call-graph", "dwarf" } };
	need_tool("perf");
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		const char *path = fresh_path();
		assert_status(
			run_command((struct command){ .argv = RECORD(path, flags[i][0], flags[i][1], subject(), "spin"),
						      .output = i ? NULL : path }),
			0);
		loop_samples(path);
		assert_text(
			squeeze(perfsift_output("script", "-G", "-F", "comm,tid,time,event,ip,dso", "-i", path)),
			squeeze(tool_output("perf", "script", "-G", "-F", "comm,tid,time,event,ip,dso", "-i", path)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_is_recorded_with_its_threads_and_children),
		cmocka_unit_test(the_header_describes_the_machine_and_the_binaries),
		cmocka_unit_test(stacks_reach_the_caller),
		cmocka_unit_test(an_ordinary_user_gets_stacks),
		cmocka_unit_test(the_exit_status_is_the_commands),
		cmocka_unit_test(an_earlier_file_is_kept),
		cmocka_unit_test(a_pipe_gets_the_recording_and_not_the_commands_output),
		cmocka_unit_test(compression_shrinks_the_file),
		cmocka_unit_test(running_tasks_are_recorded),
		cmocka_unit_test(ctrl_c_ends_the_command_and_leaves_a_whole_file),
		cmocka_unit_test(a_signal_for_the_recorder_is_passed_on),
		cmocka_unit_test(a_full_disk_is_reported_and_the_start_is_kept),
		cmocka_unit_test(lost_records_are_counted_and_written),
		cmocka_unit_test(a_killed_recorder_leaves_its_samples),
		cmocka_unit_test(a_tracepoint_is_recorded_with_its_format),
		cmocka_unit_test(perf_reads_the_same_samples),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
