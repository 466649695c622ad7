#include "support/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/io.h"

/* A program that hangs must not hang the suite. */
enum { TIME_LIMIT_SECONDS = 180, NOT_STARTED = 127 };

static void redirect(int target, const char *path, int flags)
{
	if (dup2(open(path, flags | O_CLOEXEC, 0600), target) < 0)
		_exit(NOT_STARTED);
}

static void become(const struct command *command, const struct child *child, int input, const char *home)
{
	dup2(input, STDIN_FILENO);
	redirect(STDOUT_FILENO, command->output ?: child->out_path, O_WRONLY | O_CREAT | O_TRUNC);
	redirect(STDERR_FILENO, child->err_path, O_WRONLY | O_TRUNC);
	setenv("HOME", home, 1);
	unsetenv("XDG_CACHE_HOME");
	unsetenv("DEBUGINFOD_URLS");
	for (const char *const *setting = command->environment; setting && *setting; setting++)
		putenv((char *)*setting);
	alarm(TIME_LIMIT_SECONDS);
	if (!command->directory || chdir(command->directory) == 0)
		execvp(command->argv[0], (char *const *)command->argv);
	perror(command->argv[0]);
	_exit(NOT_STARTED);
}

/* Gives the reading end of a pipe that a process of its own fills. */
static int feed(const char *path, pid_t *feeder)
{
	struct span bytes = path ? read_bytes(path) : (struct span){ 0 };
	int ends[2];
	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	if (bytes.size && (*feeder = fork()) == 0) {
		close(ends[0]);
		_exit(!write_fully(ends[1], bytes.data, bytes.size));
	}
	close(ends[1]);
	return ends[0];
}

struct child start_command(struct command command)
{
	static unsigned started;
	const char *home = temp_path("home/");
	struct child child = { .out_path = write_text(temp_path(textf("out%u", started)), ""),
			       .err_path = write_text(temp_path(textf("err%u", started)), "") };
	started++;
	fflush(NULL);
	AUTO_CLOSE int input = feed(command.input, &child.feeder);
	child.pid = fork();
	assert_true(child.pid >= 0);
	if (child.pid == 0)
		become(&command, &child, input, home);
	return child;
}

struct outcome finish_command(struct child child)
{
	int status = 0;
	assert_int_equal(TEMP_FAILURE_RETRY(waitpid(child.pid, &status, 0)), child.pid);
	if (child.feeder > 0)
		waitpid(child.feeder, NULL, 0);
	struct span out = read_bytes(child.out_path);
	struct outcome outcome = { .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
				   .out = (const char *)out.data,
				   .out_size = out.size,
				   .err = read_text(child.err_path) };
	unlink(child.out_path);
	unlink(child.err_path);
	assert_lacks(outcome.err, "Sanitizer");
	assert_lacks(outcome.err, "runtime error:");
	return outcome;
}

struct outcome run_command(struct command command)
{
	return finish_command(start_command(command));
}

const char *output_of(struct command command)
{
	struct outcome outcome = run_command(command);
	if (outcome.status != 0) {
		for (const char *const *word = command.argv; *word; word++)
			fprintf(stderr, "%s ", *word);
		fprintf(stderr, "\n%s", outcome.err);
		fail_msg("that command ended with status %d", outcome.status);
	}
	return outcome.out;
}

const char *need_tool(const char *name)
{
	if (run_command((struct command){ .argv = STRINGS("sh", "-c", "command -v \"$0\"", name) }).status != 0)
		skip_because("%s is not installed", name);
	return name;
}

const char *compile_source(const char *compiler, const char *file_name, const char *source, const char *const *flags)
{
	const char *directory = temp_directory();
	const char *program = textf("%s/%.*s", directory, (int)strcspn(file_name, "."), file_name);
	write_text(textf("%s/%s", directory, file_name), source);
	const char *argv[64] = { need_tool(compiler), file_name, "-o", program };
	for (size_t count = 4; *flags; count++) {
		assert_true(count + 1 < COUNT_OF(argv));
		argv[count] = *flags++;
	}
	output_of((struct command){ .argv = argv, .directory = directory });
	return program;
}
