/* `top` of a task that the test starts. */
#include <signal.h>

#include "support/subject.h"
#include "support/terminal.h"

static struct child start_subject(const char *gate)
{
	return start_command((struct command){ .argv = STRINGS(subject(), textf("while=%s", gate)) });
}

TEST(the_text_follows_the_task_and_ends_with_it)
{
	const char *gate = new_gate(), *text = fresh_path();
	struct child task = start_subject(gate);
	struct child top =
		start_command((struct command){ STRINGS(PERFSIFT_PROGRAM, "top", "--all-user", "-e", "cpu-clock:u",
							"-n", "-d", "1", "-p", textf("%d", task.pid)),
						.output = text });
	await_file(text, 1);
	/* Stopped, it brings no more samples, so the next picture must have an eighth fewer. */
	kill(task.pid, SIGSTOP);
	usleep(3500000);
	unlink(gate);
	kill(task.pid, SIGCONT);
	finish_command(task);
	assert_status(finish_command(top), 0);
	assert_contains(
		tool_output("cat", text),
		textf("kernel: 0.0%%  exact:  0.0%% lost: 0/0 drop: 0/0 [4000Hz cpu-clock:u],  (target_pid: %d)\n---",
		      task.pid));
	const char *pictures = tool_output("grep", "held_loop", text);
	double counts[3];
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		counts[i] = strtod(pictures = strchr(pictures, '%') + 1, NULL);
	assert_float_equal(counts[2], counts[1] * 7 / 8, 1.5);
	assert_true(counts[2] > 10);
}

TEST(the_browser_zooms_opens_and_annotates_while_it_runs)
{
	const char *gate = new_gate();
	struct child task = start_subject(gate);
	terminal_start(110, 30, textf("$P top --all-user -d 1 --call-graph dwarf --no-children -p %d", task.pid));
	await_screen("held_loop");
	press("d");
	await_screen("DSO: ");
	press("e");
	await_screen("held until closed");

	press("C", "a");
	await_screen("Percent");
	press("q");
	await_screen("Overhead");
	press("q");
	await_shell(0);
	unlink(gate);
	finish_command(task);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_text_follows_the_task_and_ends_with_it),
		cmocka_unit_test(the_browser_zooms_opens_and_annotates_while_it_runs),
	};
	return cmocka_run_group_tests(tests, NULL, terminal_teardown);
}
