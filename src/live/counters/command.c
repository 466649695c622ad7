#include "live/counters/command.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { NOT_RUN = 127 };

static _Noreturn void wait_and_run(int channel, char *const *argv, bool quiet_stdout)
{
	char go;
	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
		if (quiet_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(argv[0], argv);
		send(channel, &errno, sizeof errno, MSG_NOSIGNAL);
	}
	_exit(NOT_RUN);
}

enum sift_status command_prepare(struct launched *command, char *const *argv, bool quiet_stdout,
				 const struct inheritance *inheritance, struct sift_error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return fail(err, SIFT_IO, "cannot start %s: %m", argv[0]);
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid == 0) {
		close(ends[0]);
		sigaction(SIGCHLD, &inheritance->on_child, NULL);
		sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
		setrlimit(RLIMIT_NOFILE, &inheritance->open_files);
		wait_and_run(theirs, argv, quiet_stdout);
	}
	*command = (struct launched){ .name = argv[0], .pid = MAX(pid, 0), .channel = ends[0] };
	return pid > 0 ? SIFT_OK : fail(err, SIFT_IO, "cannot start %s: %m", argv[0]);
}

void command_release(const struct launched *command)
{
	if (command->pid)
		send(command->channel, "", 1, MSG_NOSIGNAL);
}

void command_observe(struct launched *command, pid_t pid, int wait_status)
{
	if (pid != command->pid || WIFSTOPPED(wait_status))
		return;
	command->pid = 0;
	command->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
	command->status = command->signal ? SIGNALLED + command->signal : WEXITSTATUS(wait_status);
}

enum sift_status command_check(const struct launched *command, bool *running, struct sift_error *err)
{
	int cause;
	/* A successful exec closes the channel. */
	ssize_t size = command->name ? recv(command->channel, &cause, sizeof cause, MSG_DONTWAIT) : 0;
	*running = size == 0;
	if (size != sizeof cause)
		return SIFT_OK;
	errno = cause;
	return fail(err, SIFT_IO, "cannot run %s: %m", command->name);
}

void command_free(struct launched *command)
{
	/* A stopped process acts on the signal only once it runs again. */
	if (command->pid && kill(command->pid, SIGTERM) == 0)
		kill(command->pid, SIGCONT);
	if (command->name)
		close(command->channel);
	*command = (struct launched){ 0 };
}
