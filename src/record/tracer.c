#include "record/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "record/xsave.h"

enum { SAMPLE_SIGNAL = SIGURG, STOPS_AT_ONCE = 64, SMALL_RING = 16 * 1024 };

#define SAMPLE_SIGNAL_BIT BIT(SAMPLE_SIGNAL - 1)

struct tracee {
	int32_t tid;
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
	bool finished;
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
		bool is_id = i + 1 == words.count || (record->type == RECORD_LOST ? i == 0 : i == 1 || i == 2);
		pack_u64(tracer->records, is_id ? traced_event_id(event_with_id(tracee, id)) : words_at(words, i));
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

static enum sift_status open_events(struct tracer *tracer, struct tracee *tracee, struct sift_error *err)
{
	const struct host *host = tracer->plan->host;
	TRY_ALLOC(vec_reserve(&tracee->counters, tracer->events.count), err);
	struct counter *counters = tracee->counters.items;
	for (uint32_t i = 0; i < tracer->events.count; i++) {
		const struct attr *attr = &tracer->events.items[i].attr;
		uint32_t leader = tracer->plan->events.items[i].leader;
		int fd = host_open_event(host, *attr, tracee->tid, -1, leader == i ? -1 : counters[leader].fd);
		if (fd < 0)
			return errno == ESRCH ? SIFT_OK : fail(err, SIFT_IO, "the kernel refused its event: %m");
		counters[tracee->counters.count++] =
			(struct counter){ .fd = fd, .event = i, .id = counter_id(fd, attr->read_format) };
		if (i == 0)
			TRY(ring_map(&tracee->ring, fd, ring_size(tracer), 0, err));
		if ((i > 0 && host->control(fd, PERF_EVENT_IOC_SET_OUTPUT, counters[0].fd) != 0) ||
		    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tracee->tid }) != 0 ||
		    fcntl(fd, F_SETSIG, SAMPLE_SIGNAL) != 0 || fcntl(fd, F_SETFL, O_ASYNC) != 0)
			return fail(err, SIFT_IO, "its event cannot signal it: %m");
	}
	vec_each(counter, &tracee->counters)
		host->control(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
	return SIFT_OK;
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
	if (!vec_append(&tracer->tracees, (struct tracee){ .tid = tid }))
		return NULL;
	struct tracee *tracee = &vec_last(&tracer->tracees);
	if (sampled && !tracer->finished && open_events(tracer, tracee, &err) != SIFT_OK) {
		notes_add(tracer->plan->notes, NOTE_WARNING, "a thread was not sampled: %s", err.message);
		close_events(tracer, tracee);
	}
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
	if (!(mask & SAMPLE_SIGNAL_BIT))
		return;
	pass_on_all(tracer, tracee);
	tracee->unblocked = true;
	tracee->mask_left = mask & ~SAMPLE_SIGNAL_BIT;
	set_signal_mask(tracee->tid, tracee->mask_left);
}

/* The program's own SIGURG must still wait while it is meant to be blocked. The kernel then queues it again. */
static void block_again(struct tracee *tracee)
{
	if (tracee->unblocked && signal_mask(tracee->tid) == tracee->mask_left)
		set_signal_mask(tracee->tid, tracee->mask_left | SAMPLE_SIGNAL_BIT);
	tracee->unblocked = false;
}

static void serve_sample_signal(struct tracer *tracer, struct tracee *tracee)
{
	siginfo_t info = { 0 };
	ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info);
	if (info.si_code < POLL_IN || info.si_code > POLL_HUP) {
		block_again(tracee);
		resume(tracee->tid, SAMPLE_SIGNAL);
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
	else if (tracee && !event && signal == SAMPLE_SIGNAL)
		serve_sample_signal(tracer, tracee);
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
	const char *other = host_field(host, host_text(host, "/proc/%d/status", tid), "TracerPid");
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
	const char *status = host_text(host, "/proc/%d/status", tid);
	bool needless = refusal == ESRCH || strchr("ZX", *host_field(host, status, "State")) ||
			strtol(host_field(host, status, "TracerPid"), NULL, 10) == gettid();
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

enum sift_status tracer_start(struct plan *plan, struct launched *command, struct packer *records, struct tracer **made,
			      struct sift_error *err)
{
	struct tracer *tracer = *made = calloc(1, sizeof *tracer);
	TRY_ALLOC(tracer, err);
	tracer->plan = plan;
	tracer->command = command;
	tracer->records = records;
	tracer->layout = xsave_layout_of_cpu();
	vec_each(event, &plan->events) {
		struct event opened = { .attr = attr_for_tracer(event->attr),
					.branch_counters = event->attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS };
		TRY_ALLOC(!event->traced || vec_append(&tracer->events, opened), err);
	}
	/* The command is sampled from its exec on. */
	return plan_follows_command(plan) ? seize(tracer, command->pid, false, err) : seize_running(tracer, err);
}

void tracer_finish(struct tracer *tracer)
{
	tracer->finished = true;
	vec_each(tracee, &tracer->tracees) {
		vec_each(counter, &tracee->counters)
			tracer->plan->host->control(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	}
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
