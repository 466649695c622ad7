#include "live/counters/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "live/counters/xsave.h"

enum { USUAL_SIGNAL = SIGURG, OTHER_SIGNAL = SIGWINCH, STOPS_AT_ONCE = 64, SMALL_RING = 16 * 1024 };
#define SIGNAL_BIT(number) BIT((number)-1)

struct tracee {
	int32_t tid;
	int signal; /* that its samples send */
	VEC(struct counter) counters;
	struct ring ring;
	struct out waiting; /* records that wait for the thread to stop */
	bool waited_a_round;
	bool interrupted;
	bool unblocked;	    /* the program blocked our signal and we undid that, */
	uint64_t mask_left; /* leaving this mask */
};

struct tracer {
	struct plan *plan;
	struct launched *command;
	struct packer *records;
	VEC(struct event) events; /* as the kernel has them, by index in the plan */
	VEC(struct tracee) tracees;
	bool paused, finished;
	uint64_t without_vectors;

	struct xsave_layout layout;
	struct thread_state state;
	struct register_values values;
};

static uint32_t event_with_id(const struct tracee *tracee, uint64_t id)
{
	vec_each(counter, &tracee->counters) {
		if (counter->id == id)
			return counter->event;
	}
	return 0;
}

static void pass_on_sample(struct tracer *tracer, const struct tracee *tracee, const struct record *record,
			   const struct thread_state *state)
{
	struct cursor body = record_body(record);
	uint32_t index = event_with_id(tracee, cursor_u64(&body));
	struct sample sample;
	uint64_t ip = 0;
	if (!sample_parse(&tracer->events.items[index], record, &sample))
		return;
	sample.id = traced_event_id(index);
	if (!registers_get(&sample.user_regs, X86_IP, &ip) || (state && ip != state->ip))
		state = NULL;
	tracer->without_vectors += !state || !sample.user_regs.abi;
	if (sample.user_regs.abi)
		add_thread_state(&tracer->layout, state, tracer->plan->traced_registers, &tracer->values,
				 &sample.user_regs);
	pack_sample(tracer->records, &tracer->plan->events.items[index].attr, &sample);
}

/* LOST and THROTTLE records hold only whole words, and name the event in several of them. */
static void pass_on_other(struct tracer *tracer, const struct tracee *tracee, const struct record *record)
{
	struct cursor body = record_body(record);
	struct words words = cursor_words(&body, cursor_left(&body) / 8);
	uint64_t id = words_at(words, words.count - 1);
	size_t start = pack_record_begin(tracer->records, record->type, record->misc);
	for (size_t i = 0; i < words.count; i++) {
		pack_u64(tracer->records, is_id_word(record->type, i, words.count)
						  ? traced_event_id(event_with_id(tracee, id))
						  : words_at(words, i));
	}
	pack_record_end(tracer->records, start);
}

/* `state` is NULL unless the thread stopped for these samples. */
static void pass_on_waiting(struct tracer *tracer, struct tracee *tracee, const struct thread_state *state)
{
	struct cursor in = taken_records(&tracee->waiting);
	for (struct record record; next_taken_record(&in, &record);) {
		if (record.type == RECORD_SAMPLE)
			pass_on_sample(tracer, tracee, &record, state);
		else
			pass_on_other(tracer, tracee, &record);
	}
	tracee->waiting.size = 0;
	tracee->waited_a_round = false;
}

static void pass_on_all(struct tracer *tracer, struct tracee *tracee)
{
	ring_take(&tracee->ring, &tracee->waiting);
	pass_on_waiting(tracer, tracee, NULL);
}

static void close_events(struct tracer *tracer, struct tracee *tracee)
{
	pass_on_all(tracer, tracee);
	ring_unmap(&tracee->ring);
	vec_each(counter, &tracee->counters)
		close(counter->fd);
	vec_free(&tracee->counters);
	out_free(&tracee->waiting);
}

static size_t ring_size(const struct tracer *tracer)
{
	size_t needed = 0, size = (size_t)MAX(SMALL_RING, getpagesize());
	/* Enough for a sweep to see that samples pile up. */
	vec_each(event, &tracer->events)
		needed += (size_t)4 * (event->attr.sample_stack_user + 2048);
	while (size < needed)
		size *= 2;
	return size;
}

/* SIFT_CANCELLED if the thread has ended. */
static enum sift_status open_event(struct tracer *tracer, struct tracee *tracee, uint32_t index, struct attr attr,
				   int group_fd, struct sift_error *err)
{
	const struct host *host = tracer->plan->host;
	TRY_ALLOC(vec_reserve(&tracee->counters, tracee->counters.count + 1), err);
	int fd = host_open_event(host, attr, (struct event_target){ tracee->tid, -1 }, group_fd);
	if (fd < 0)
		return errno == ESRCH ? SIFT_CANCELLED : fail(err, SIFT_IO, "the kernel refused its event: %m");
	tracee->counters.items[tracee->counters.count++] =
		(struct counter){ .fd = fd, .event = index, .id = counter_id(fd, attr.read_format) };
	bool first = tracee->counters.count == 1;
	if (first)
		TRY(ring_map(&tracee->ring, fd, ring_size(tracer), false, err));
	if ((!first && host->control(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)tracee->counters.items[0].fd) != 0) ||
	    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tracee->tid }) != 0 ||
	    fcntl(fd, F_SETSIG, tracee->signal) != 0 || fcntl(fd, F_SETFL, O_ASYNC) != 0)
		return fail(err, SIFT_IO, "its event cannot signal it: %m");
	return SIFT_OK;
}

static bool is_software(const struct attr *attr, uint64_t config)
{
	return attr->type == EVENT_SOFTWARE && attr->config == config;
}

static void switch_events(const struct tracer *tracer, const struct tracee *tracee)
{
	vec_each(counter, &tracee->counters)
		tracer->plan->host->control(counter->fd,
					    tracer->paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

static enum sift_status open_events(struct tracer *tracer, struct tracee *tracee, struct sift_error *err)
{
	const struct planned_event *planned = tracer->plan->events.items;
	for (uint32_t i = 0; i < tracer->events.count; i++) {
		int group_fd = planned[i].leader == i ? -1 : tracee->counters.items[planned[i].leader].fd;
		TRY(open_event(tracer, tracee, i, tracer->events.items[i].attr, group_fd, err));
	}
	for (uint32_t i = 0; i < tracer->events.count; i++) {
		struct attr major = tracer->events.items[i].attr;
		major.config = SOFTWARE_MAJOR_FAULTS;
		if (is_software(&planned[i].attr, SOFTWARE_FAULTS))
			TRY(open_event(tracer, tracee, i, major, -1, err));
	}
	switch_events(tracer, tracee);
	return SIFT_OK;
}

static bool catches_usual_signal(const struct tracer *tracer, int32_t tid)
{
	AUTO(host_free) struct host host = host_for_a_moment(tracer->plan->host);
	return strtoull(host_task_field(&host, tid, "SigCgt"), NULL, 16) & SIGNAL_BIT(USUAL_SIGNAL);
}

static struct tracee *find_tracee(const struct tracer *tracer, int32_t tid)
{
	vec_each(tracee, &tracer->tracees) {
		if (tracee->tid == tid)
			return tracee;
	}
	return NULL;
}

/* A thread that cannot be sampled still runs, so that is a note and no failure. NULL without memory. */
static struct tracee *add_tracee(struct tracer *tracer, int32_t tid, bool sampled)
{
	struct sift_error err;
	if (!vec_append(&tracer->tracees,
			(struct tracee){ tid, catches_usual_signal(tracer, tid) ? OTHER_SIGNAL : USUAL_SIGNAL }))
		return NULL;
	struct tracee *tracee = &vec_last(&tracer->tracees);
	enum sift_status status = sampled && !tracer->finished ? open_events(tracer, tracee, &err) : SIFT_OK;
	if (status != SIFT_OK && status != SIFT_CANCELLED)
		notes_add(tracer->plan->notes, NOTE_WARNING, "a thread was not sampled: %s", err.message);
	if (status != SIFT_OK)
		close_events(tracer, tracee);
	return tracee;
}

static void remove_tracee(struct tracer *tracer, int32_t tid)
{
	struct tracee *tracee = find_tracee(tracer, tid);
	if (!tracee)
		return;
	close_events(tracer, tracee);
	*tracee = tracer->tracees.items[--tracer->tracees.count];
}

static void resume(int32_t tid, int signal)
{
	ptrace(PTRACE_CONT, tid, NULL, (long)signal);
}

static uint64_t signal_mask(int32_t tid)
{
	uint64_t mask = 0;
	ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask);
	return mask;
}

static void set_signal_mask(int32_t tid, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

/* Thread pools often block every signal. */
static void unblock_our_signal(struct tracer *tracer, struct tracee *tracee)
{
	uint64_t mask = signal_mask(tracee->tid);
	tracee->interrupted = false;
	if (!(mask & SIGNAL_BIT(tracee->signal)))
		return;
	pass_on_all(tracer, tracee);
	tracee->unblocked = true;
	tracee->mask_left = mask & ~SIGNAL_BIT(tracee->signal);
	set_signal_mask(tracee->tid, tracee->mask_left);
}

/* The program's own signal must still wait while it is meant to be blocked. The kernel then queues it again. */
static void block_again(struct tracee *tracee)
{
	if (tracee->unblocked && signal_mask(tracee->tid) == tracee->mask_left)
		set_signal_mask(tracee->tid, tracee->mask_left | SIGNAL_BIT(tracee->signal));
	tracee->unblocked = false;
}

/* Two signals of one number merge while they wait, so ours must be none that the program sends its threads. */
static void pass_on_own_signal(struct tracee *tracee, int signal)
{
	if (signal == tracee->signal)
		block_again(tracee);
	if (signal == USUAL_SIGNAL && tracee->signal == USUAL_SIGNAL) {
		tracee->signal = OTHER_SIGNAL;
		vec_each(counter, &tracee->counters)
			fcntl(counter->fd, F_SETSIG, tracee->signal);
	}
	resume(tracee->tid, signal);
}

static void serve_sample_signal(struct tracer *tracer, struct tracee *tracee, int signal)
{
	siginfo_t info = { 0 };
	ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info);
	if (info.si_code < POLL_IN || info.si_code > POLL_HUP) {
		pass_on_own_signal(tracee, signal);
		return;
	}
	bool read =
		read_thread_state(tracee->tid, tracer->plan->traced_registers.scalars & BIT(X86_SSP), &tracer->state);
	ring_take(&tracee->ring, &tracee->waiting);
	resume(tracee->tid, 0);
	pass_on_waiting(tracer, tracee, read ? &tracer->state : NULL);
}

/* A thread that execs takes over its process's id, so its events must signal another. */
static void forget_before_exec(struct tracer *tracer, int32_t tid)
{
	unsigned long former = 0;
	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former);
	remove_tracee(tracer, (int32_t)former);
	remove_tracee(tracer, tid);
}

static void serve_stop(struct tracer *tracer, int32_t tid, int signal, int event)
{
	if (event == PTRACE_EVENT_EXEC)
		forget_before_exec(tracer, tid);
	/* A new thread or process shows itself by its first stop. */
	struct tracee *tracee = find_tracee(tracer, tid) ?: add_tracee(tracer, tid, true);
	if (tracee && tracee->interrupted)
		unblock_our_signal(tracer, tracee);
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, tid, NULL, NULL); /* job control stopped it, and SIGCONT will wake it */
	else if (tracee && !event && (signal == USUAL_SIGNAL || signal == OTHER_SIGNAL))
		serve_sample_signal(tracer, tracee, signal);
	else
		resume(tid, event ? 0 : signal);
}

bool tracer_serve(struct tracer *tracer)
{
	for (int served = 0; served < STOPS_AT_ONCE; served++) {
		int status;
		pid_t tid = waitpid(-1, &status, WNOHANG | __WALL);
		if (tid <= 0)
			return false;
		command_observe(tracer->command, tid, status);
		if (WIFSTOPPED(status))
			serve_stop(tracer, tid, WSTOPSIG(status), status >> 16);
		else
			remove_tracee(tracer, tid);
	}
	return true;
}

void tracer_sweep(struct tracer *tracer)
{
	vec_each(tracee, &tracer->tracees) {
		ring_take(&tracee->ring, &tracee->waiting);
		struct cursor in = taken_records(&tracee->waiting);
		size_t samples = 0;
		for (struct record record; next_taken_record(&in, &record);)
			samples += record.type == RECORD_SAMPLE;
		/* A thread that takes the signal gets no further than one sample of each event. */
		if (samples <= 2 * tracer->events.count)
			continue;
		pass_on_waiting(tracer, tracee, NULL);
		if (!tracee->interrupted)
			tracee->interrupted = ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL) == 0;
	}
}

void tracer_end_round(struct tracer *tracer)
{
	vec_each(tracee, &tracer->tracees) {
		if (tracee->waited_a_round)
			pass_on_waiting(tracer, tracee, NULL);
		ring_take(&tracee->ring, &tracee->waiting);
		tracee->waited_a_round = tracee->waiting.size;
	}
}

static enum sift_status refuse_tracing(struct tracer *tracer, int32_t tid, struct sift_error *err)
{
	int refusal = errno;
	struct host *host = tracer->plan->host;
	const char *other = host_task_field(host, tid, "TracerPid");
	if (*other && !same_text(other, "0"))
		return fail(err, SIFT_IO, "vector registers are read by tracing, but process %s already traces %d",
			    other, tid);
	int64_t scope = host_number(host, 0, "/proc/sys/kernel/yama/ptrace_scope");
	errno = refusal;
	return fail(err, SIFT_IO,
		    "vector registers are read by tracing, but task %d may not be traced (%m): "
		    "kernel.yama.ptrace_scope is %" PRId64
		    ", and above 0 or for another user's task it takes CAP_SYS_PTRACE",
		    tid, scope);
}

/* Whether a thread that could not be seized has ended, or is ours because a traced one started it. */
static bool needs_no_seizing(struct host *host, int32_t tid)
{
	int refusal = errno;
	bool needless = refusal == ESRCH || !host_task_runs(host, tid) ||
			strtol(host_task_field(host, tid, "TracerPid"), NULL, 10) == gettid();
	errno = refusal;
	return needless;
}

static enum sift_status seize(struct tracer *tracer, int32_t tid, bool sampled, struct sift_error *err)
{
	const struct plan *plan = tracer->plan;
	long options = PTRACE_O_TRACEEXEC;
	if (attr_has(&plan->events.items[plan->tracker].attr, ATTR_INHERIT))
		options |= PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	if (ptrace(PTRACE_SEIZE, tid, NULL, options) != 0)
		return needs_no_seizing(plan->host, tid) ? SIFT_OK : refuse_tracing(tracer, tid, err);
	TRY_ALLOC(add_tracee(tracer, tid, sampled), err);
	return SIFT_OK;
}

/* A thread that is not yet traced may start others meanwhile, so look until no new one turns up. */
static enum sift_status seize_running(struct tracer *tracer, struct sift_error *err)
{
	struct plan *plan = tracer->plan;
	for (size_t done = 0; done < plan->threads.count;) {
		while (done < plan->threads.count)
			TRY(seize(tracer, plan->threads.items[done++], true, err));
		for (size_t i = 0; !plan->options->tids && i < plan->processes.count; i++)
			TRY_ALLOC(plan_list_threads(plan, plan->processes.items[i]), err);
	}
	return SIFT_OK;
}

/*
 * A tick that comes while the thread stops for another clock's is dropped, as the kernel is not sampled. Clocks of one
 * rate would meet at every tick, so each further one runs a little slower. Its samples have the period that it really
 * has.
 */
static void detune(struct attr *attr, uint32_t *clocks)
{
	enum { TICKS_PER_BEAT = 199 };
	if (!(is_software(attr, SOFTWARE_CPU_CLOCK) || is_software(attr, SOFTWARE_TASK_CLOCK)) ||
	    !attr->sample_period || !(*clocks)++)
		return;
	uint64_t period = attr_has(attr, ATTR_FREQ) ? NS_PER_SECOND / attr->sample_period : attr->sample_period;
	attr->sample_period = period + period / TICKS_PER_BEAT * (*clocks - 1);
	attr_set_flag(attr, ATTR_FREQ, false);
}

enum sift_status tracer_start(struct plan *plan, struct launched *command, struct packer *records, struct tracer **made,
			      struct sift_error *err)
{
	struct tracer *tracer = *made = calloc(1, sizeof *tracer);
	TRY_ALLOC(tracer, err);
	tracer->plan = plan;
	tracer->command = command;
	tracer->records = records;
	tracer->paused = plan->options->delay;
	tracer->layout = xsave_layout_of_cpu();
	uint32_t clocks = 0;
	vec_each(event, &plan->events) {
		struct event opened = { .attr = attr_for_tracer(event->attr),
					.branch_counters = event->attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS };
		detune(&opened.attr, &clocks);
		TRY_ALLOC(!event->traced || vec_append(&tracer->events, opened), err);
	}
	/* The command is sampled from its exec on. */
	return plan_follows_command(plan) ? seize(tracer, command->pid, false, err) : seize_running(tracer, err);
}

void tracer_pause(struct tracer *tracer, bool paused)
{
	tracer->paused = paused;
	vec_each(tracee, &tracer->tracees)
		switch_events(tracer, tracee);
}

void tracer_finish(struct tracer *tracer)
{
	tracer->finished = true;
	tracer_pause(tracer, true);
	tracer_serve(tracer);
	vec_each(tracee, &tracer->tracees)
		close_events(tracer, tracee);
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer)
		return;
	tracer_finish(tracer);
	vec_free(&tracer->tracees);
	vec_free(&tracer->events);
	free(tracer);
}

size_t tracer_thread_count(const struct tracer *tracer)
{
	return tracer->tracees.count;
}

uint64_t tracer_samples_without_vectors(const struct tracer *tracer)
{
	return tracer->without_vectors;
}
