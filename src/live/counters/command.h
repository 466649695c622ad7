/* The command to record. It is forked first and waits, so that its events exist before it runs. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

/* A shell adds this to the number of the signal that killed a command. */
enum { SIGNALLED = 128 };

/* What the measuring process changes for itself, and a command must get as it was. */
struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
	struct rlimit open_files;
};

struct launched {
	const char *name;
	pid_t pid;   /* 0 if there is no command, or once it has ended */
	int channel; /* a byte sent lets it run; it answers with an errno if it cannot */
	int status;  /* as a shell gives it, once it has ended */
	int signal;  /* that ended it, or 0 */
	struct rusage usage;
};

/* With `quiet_stdout` its standard output goes to standard error. */
MUST_CHECK enum sift_status command_prepare(struct launched *command, char *const *argv, bool quiet_stdout,
					    const struct inheritance *inheritance, struct sift_error *err);
void command_release(const struct launched *command);
/* Takes note of what waitpid() said about any task. */
void command_observe(struct launched *command, pid_t pid, int wait_status);
/* Fails if the command could not be run. `running` stays false while that is not yet known. */
MUST_CHECK enum sift_status command_check(const struct launched *command, bool *running, struct sift_error *err);
/* Terminates it if it has not ended. */
void command_free(struct launched *command);
