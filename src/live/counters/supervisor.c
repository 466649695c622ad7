#include "live/counters/supervisor.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

#include "base/io.h"

enum { GRACE_TIME = 1000 };

int64_t milliseconds(void)
{
	return (int64_t)(read_clock(CLOCK_MONOTONIC) / 1000000);
}

/* -1, a time, or spans such as 10-20,30-40 */
static enum sift_status parse_delay(struct supervisor *supervisor, const char *text, struct sift_error *err)
{
	AUTO_VEC struct ranges spans = { 0 };
	if (!text || same_text(text, "-1"))
		return SIFT_OK;
	TRY(parse_ranges("--delay", text, &spans, err));
	vec_each(span, &spans) {
		if (span->last > INT32_MAX || (supervisor->turns.count && span->first <= vec_last(&supervisor->turns)))
			return fail(err, SIFT_INVALID,
				    "--delay wants milliseconds, -1, or rising spans such as 10-20,30-40");
		TRY_ALLOC(vec_append(&supervisor->turns, span->first) &&
				  (span->last == span->first || vec_append(&supervisor->turns, span->last)),
			  err);
	}
	return SIFT_OK;
}

/* A named pipe is opened both ways, so that it neither waits for the other side nor ends with it. */
static enum sift_status open_channel(const char *name, bool by_path, int *fd, struct sift_error *err)
{
	uint64_t number;
	if (by_path)
		*fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	else if (!parse_whole_number(name, 10, &number) || number > INT32_MAX)
		return fail(err, SIFT_INVALID, "--control: '%s' is no descriptor", name);
	else
		*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return *fd >= 0 ? SIFT_OK : fail(err, SIFT_IO, "--control: cannot open %s: %m", name);
}

/* fifo:WORDS[,ANSWERS] or fd:WORDS[,ANSWERS] */
static enum sift_status open_control(struct supervisor *supervisor, const char *text, struct sift_error *err)
{
	char *rest = arena_string(&supervisor->plan->host->arena, text);
	TRY_ALLOC(rest, err);
	const char *kind = strsep(&rest, ":"), *words = strsep(&rest, ",");
	bool by_path = same_text(kind, "fifo");
	if (!words || !(by_path || same_text(kind, "fd")))
		return fail(err, SIFT_INVALID, "--control wants fifo:WORDS[,ANSWERS] or fd:WORDS[,ANSWERS]");
	TRY(open_channel(words, by_path, &supervisor->watched.items[WATCHED_CONTROL].fd, err));
	return rest && *rest ? open_channel(rest, by_path, &supervisor->answers, err) : SIFT_OK;
}

enum sift_status supervisor_open(struct supervisor *supervisor, const struct plan *plan, struct sift_error *err)
{
	struct inheritance *inheritance = &supervisor->inheritance;
	TRY_ALLOC(vec_extend_to(&supervisor->watched, WATCHED_BUFFERS), err);
	vec_each(watched, &supervisor->watched)
		*watched = (struct pollfd){ .fd = -1, .events = POLLIN };
	supervisor->plan = plan;
	supervisor->answers = -1;
	sigprocmask(SIG_BLOCK, NULL, &inheritance->mask);
	getrlimit(RLIMIT_NOFILE, &inheritance->open_files);
	/* If it were ignored, there would be neither a signal nor a status when the command ends. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inheritance->on_child);
	TRY(parse_delay(supervisor, plan->options->delay, err));
	return plan->options->control ? open_control(supervisor, plan->options->control, err) : SIFT_OK;
}

enum sift_status supervisor_prepare(struct supervisor *supervisor, char *const *argv, bool quiet_stdout,
				    struct sift_error *err)
{
	command_free(&supervisor->command);
	supervisor->paused = supervisor->plan->options->delay;
	supervisor->turns_taken = 0;
	return argv[0] ? command_prepare(&supervisor->command, argv, quiet_stdout, &supervisor->inheritance, err)
		       : SIFT_OK;
}

/* SIGPIPE and SIGXFSZ are among them so that a write fails, which can be reported. */
enum sift_status supervisor_catch_signals(struct supervisor *supervisor, struct sift_error *err)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
	int *fd = &supervisor->watched.items[WATCHED_SIGNALS].fd;
	struct sigaction hangup;
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaddset(&set, caught[i]);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	*fd = signalfd(*fd, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return *fd >= 0 ? SIFT_OK : fail(err, SIFT_IO, "cannot wait for signals: %m");
}

static void turn(struct supervisor *supervisor, bool paused)
{
	supervisor->paused = paused;
	if (supervisor->plan->options->on_turn)
		supervisor->plan->options->on_turn(paused);
}

void supervisor_begin(struct supervisor *supervisor)
{
	supervisor->started = milliseconds();
	if (supervisor->paused)
		turn(supervisor, true);
	command_release(&supervisor->command);
}

void supervisor_stop(struct supervisor *supervisor, int signal)
{
	bool waits = supervisor->command.pid && !supervisor->deadline;
	if (waits && signal)
		kill(supervisor->command.pid, signal);
	supervisor->deadline = milliseconds() + (waits ? GRACE_TIME : 0);
}

static void take_signals(struct supervisor *supervisor)
{
	struct signalfd_siginfo signals[8];
	ssize_t size = read(supervisor->watched.items[WATCHED_SIGNALS].fd, signals, sizeof signals);
	for (size_t i = 0; size > 0 && i < (size_t)size / sizeof *signals; i++) {
		int number = (int)signals[i].ssi_signo;
		supervisor->triggered |= number == SIGUSR2;
		/* The terminal sends Ctrl-C to the command too. */
		if (number == SIGINT || number == SIGTERM || number == SIGHUP)
			supervisor_stop(supervisor, signals[i].ssi_code == SI_KERNEL ? 0 : number);
	}
}

static void obey(struct supervisor *supervisor, const char *word)
{
	if (same_text(word, "enable") || same_text(word, "disable"))
		turn(supervisor, same_text(word, "disable"));
	else if (same_text(word, "snapshot"))
		supervisor->triggered = true;
	else if (same_text(word, "stop"))
		supervisor_stop(supervisor, SIGTERM);
	else if (!same_text(word, "ping"))
		notes_count(supervisor->plan->notes, NOTE_WARNING,
			    "--control: '%s' is none of enable, disable, snapshot, stop and ping", word);
	supervisor->owes_answer = true;
}

/* A byte at a time, as each word must be carried out and answered before the next. */
static void take_control(struct supervisor *supervisor)
{
	int *fd = &supervisor->watched.items[WATCHED_CONTROL].fd;
	char letter = '\n';
	if (read(*fd, &letter, 1) == 0) {
		close(*fd);
		*fd = -1;
	}
	if (letter && letter != '\n') {
		if (letter != '\r' && supervisor->word_size + 1 < sizeof supervisor->word)
			supervisor->word[supervisor->word_size++] = letter;
	} else if (supervisor->word_size) {
		supervisor->word[TAKE(supervisor->word_size)] = '\0';
		obey(supervisor, supervisor->word);
	}
}

/* perf's answer includes the NUL, and its clients read five bytes. */
static void answer(struct supervisor *supervisor)
{
	if (TAKE(supervisor->owes_answer) && supervisor->answers >= 0)
		write_fully(supervisor->answers, "ack\n", sizeof "ack\n");
}

static int64_t next_turn(const struct supervisor *supervisor)
{
	return supervisor->turns_taken < supervisor->turns.count
		       ? supervisor->started + (int64_t)supervisor->turns.items[supervisor->turns_taken]
		       : INT64_MAX;
}

bool supervisor_wait(struct supervisor *supervisor, int64_t until)
{
	struct pollfd *watched = supervisor->watched.items;
	answer(supervisor);
	until = MIN(MIN(until, next_turn(supervisor)), supervisor->deadline ?: INT64_MAX);
	int ready = poll(watched, supervisor->watched.count, (int)MIN(MAX(until - milliseconds(), 0), INT32_MAX));
	if (milliseconds() >= next_turn(supervisor))
		turn(supervisor, supervisor->turns_taken++ % 2);
	if (ready <= 0)
		return false;
	if (watched[WATCHED_SIGNALS].revents)
		take_signals(supervisor);
	if (watched[WATCHED_CONTROL].revents)
		take_control(supervisor);
	bool filling = false;
	for (size_t i = supervisor->watched.count; i-- > WATCHED_BUFFERS;) {
		filling |= watched[i].revents & POLLIN;
		if (watched[i].revents & ~POLLIN)
			watched[i] = watched[--supervisor->watched.count];
	}
	return filling;
}

void supervisor_reap(struct supervisor *supervisor)
{
	struct launched *command = &supervisor->command;
	int status;
	if (command->pid && wait4(command->pid, &status, WNOHANG, &command->usage) > 0)
		command_observe(command, command->pid, status);
}

bool supervisor_is_done(const struct supervisor *supervisor)
{
	return (supervisor->command.name && !supervisor->command.pid) ||
	       (supervisor->deadline && milliseconds() >= supervisor->deadline);
}

bool supervisor_tasks_run(const struct supervisor *supervisor)
{
	vec_each(tid, &supervisor->plan->threads)
		if (host_task_runs(supervisor->plan->host, *tid))
			return true;
	return false;
}

int supervisor_command_status(const struct supervisor *supervisor)
{
	if (!supervisor->command.pid)
		return supervisor->command.status;
	return plan_follows_command(supervisor->plan) ? SIGNALLED + SIGTERM : 0;
}

void supervisor_free(struct supervisor *supervisor)
{
	if (supervisor->plan) {
		answer(supervisor);
		/* Those that are still pending would end the process as soon as they are unblocked. */
		take_signals(supervisor);
		close_pointee(&supervisor->watched.items[WATCHED_SIGNALS].fd);
		close_pointee(&supervisor->watched.items[WATCHED_CONTROL].fd);
		close_pointee(&supervisor->answers);
		sigprocmask(SIG_SETMASK, &supervisor->inheritance.mask, NULL);
	}
	command_free(&supervisor->command);
	vec_free(&supervisor->watched);
	vec_free(&supervisor->turns);
}
