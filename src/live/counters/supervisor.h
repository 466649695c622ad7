/*
 * What starts, pauses and ends a measurement: its command, signals, the times of -D, and the words that come through
 * --control. It takes over SIGINT, SIGTERM, SIGHUP, SIGUSR2 and SIGCHLD, so other threads must start after it.
 */
#pragma once

#include <poll.h>

#include "live/counters/command.h"
#include "live/events/plan.h"

/* The first places of `watched`. The caller may append buffers. */
enum { WATCHED_SIGNALS, WATCHED_CONTROL, WATCHED_BUFFERS };

struct supervisor {
	const struct plan *plan;
	struct inheritance inheritance;
	struct launched command;
	VEC(struct pollfd) watched;

	bool paused;	  /* the caller makes it so */
	bool triggered;	  /* by SIGUSR2 or "snapshot"; the caller clears it */
	int64_t deadline; /* 0 until it is asked to stop */

	int64_t started;
	VEC(uint64_t) turns; /* when -D resumes and pauses, by turns */
	size_t turns_taken;
	int answers; /* -1 if none are wanted */
	bool owes_answer;
	char word[64];
	size_t word_size;
};

/* A monotonic clock. */
int64_t milliseconds(void);

/* `supervisor` is zeroed. Free it after a failure too. */
MUST_CHECK enum sift_status supervisor_open(struct supervisor *supervisor, const struct plan *plan,
					    struct sift_error *err);
void supervisor_free(struct supervisor *supervisor);
/* Forks the command, unless `argv` is empty. It takes the place of an earlier one. */
MUST_CHECK enum sift_status supervisor_prepare(struct supervisor *supervisor, char *const *argv, bool quiet_stdout,
					       struct sift_error *err);
MUST_CHECK enum sift_status supervisor_catch_signals(struct supervisor *supervisor, struct sift_error *err);
/* Lets the command run, and starts the times of -D. */
void supervisor_begin(struct supervisor *supervisor);

/* First answers the last word, which has been carried out by now. Gives whether a buffer wants draining. */
bool supervisor_wait(struct supervisor *supervisor, int64_t until);
/* Looks whether the command has ended. */
void supervisor_reap(struct supervisor *supervisor);
/* Passes the signal on to the command, which gets a moment to end in its own way. 0 if it has had one already. */
void supervisor_stop(struct supervisor *supervisor, int signal);
/* Whether the command has ended, or the time that it got to. */
bool supervisor_is_done(const struct supervisor *supervisor);
/* Whether any of the tasks of -p, -t or -u still runs. */
bool supervisor_tasks_run(const struct supervisor *supervisor);
/* As a shell gives it. A command that only said for how long to measure has not failed if we end it. */
int supervisor_command_status(const struct supervisor *supervisor);
