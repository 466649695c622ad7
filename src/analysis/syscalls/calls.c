#include "analysis/syscalls/calls.h"

#include <fnmatch.h>
#include <inttypes.h>

/* Takes the next of the patterns that -e gave; false at their end. */
static bool next_pattern(const char **list, char pattern[NAME_MAX])
{
	if (!*list)
		return false;
	*list += strspn(*list, "! ");
	size_t length = strcspn(*list, ","), kept = MIN(length, NAME_MAX - 1);
	memcpy(pattern, *list, kept);
	pattern[kept] = '\0';
	*list = (*list)[length] ? *list + length + 1 : NULL;
	return true;
}

static bool is_chosen(const char *names, const char *name)
{
	bool all_others = !names || names[0] == '!';
	for (char pattern[NAME_MAX]; next_pattern(&names, pattern);)
		if (fnmatch(pattern, name, 0) == 0)
			return !all_others;
	return all_others;
}

static bool is_narrow(const struct calls *calls, int64_t pid)
{
	return table_get(&calls->narrow_processes, (uint64_t)pid, 0).number;
}

static bool set_narrow(struct calls *calls, int64_t pid, bool narrow)
{
	if (narrow == is_narrow(calls, pid))
		return true;
	union table_value *slot = table_put(&calls->narrow_processes, (uint64_t)pid, 0);
	if (slot)
		slot->number = narrow;
	return slot != NULL;
}

static const struct known_call *find_call(struct calls *calls, const struct step *step)
{
	bool narrow = step->narrow || is_narrow(calls, step->task->pid);
	const struct known_call *known = table_get(&calls->by_number, (uint64_t)step->number, narrow).pointer;
	if (LIKELY(known))
		return known;
	struct known_call *call = arena_new(&calls->arena, struct known_call);
	union table_value *slot = call ? table_put(&calls->by_number, (uint64_t)step->number, narrow) : NULL;
	if (!slot)
		return NULL;
	struct syscall_abi abi = { calls->recording->arch, narrow };
	if (!syscall_names_known(abi))
		notes_add(calls->recording->notes, NOTE_WARNING,
			  "%s: perfsift has no names for the system calls of its architecture", calls->recording->path);
	syscall_describe(abi, (uint64_t)step->number, &call->syscall);
	call->id = (uint32_t)calls->by_number.count - 1;
	call->name_id = intern(&calls->names, call->syscall.name, strlen(call->syscall.name));
	call->chosen = is_chosen(calls->options.names, call->syscall.name);
	slot->pointer = call;
	return call->name_id == INTERN_FAILED ? NULL : call;
}

static struct calling_thread *find_thread(struct calls *calls, const struct task *task)
{
	struct calling_thread *thread = table_get(&calls->by_thread, (uintptr_t)task->thread, 0).pointer;
	if (UNLIKELY(!thread)) {
		thread = arena_new(&calls->arena, struct calling_thread);
		union table_value *slot = table_put(&calls->by_thread, (uintptr_t)task->thread, 0);
		union table_value *latest = table_put(&calls->by_tid, (uint64_t)task->tid, 0);
		if (!thread || !slot || !latest || !vec_append(&calls->threads, thread))
			return NULL;
		slot->pointer = latest->pointer = thread;
	}
	thread->task = task;
	return thread;
}

const struct calling_thread *calls_living_thread(const struct calls *calls, int64_t tid)
{
	const struct calling_thread *thread = table_get(&calls->by_tid, (uint64_t)tid, 0).pointer;
	return thread && !thread->exited ? thread : NULL;
}

static bool enter(struct calls *calls, struct calling_thread *thread, const struct known_call *call,
		  const struct step *step)
{
	const struct call_listener *listener = calls->listener;
	if (listener)
		listener->entering(listener->context);
	thread->call = call;
	thread->entry_time = step->time;
	thread->entry_cpu = step->cpu;
	thread->entry_era = calls->hindsight.era;
	memcpy(thread->arguments, step->values, sizeof thread->arguments);
	return !listener || listener->entered(listener->context, thread);
}

/* A new thread returns from a call that it never entered. So does the child of a fork. */
static bool is_birth(const struct calling_thread *thread, const struct call_exit *exit)
{
	return !thread->call && exit->result == 0 && is_among(exit->call->syscall.name, "clone clone3 fork vfork");
}

static bool leave(struct calls *calls, struct calling_thread *thread, const struct known_call *call,
		  const struct step *step, struct stack stack)
{
	struct call_exit exit = { call, .cpu = step->cpu, .stack = stack };
	exit.result = call->syscall.abi.narrow ? (int32_t)step->values[0] : (int64_t)step->values[0];
	exit.error = exit.result < 0 && exit.result >= -MOST_ERRNO ? (uint32_t)-exit.result : 0;
	/* After a loss, this may be the exit of a later call of the same name. */
	exit.timed = thread->call && thread->call->name_id == call->name_id &&
		     hindsight_vouches(&calls->hindsight, thread->entry_era, thread->entry_time, step->time);
	exit.duration = exit.timed ? step->time - thread->entry_time : 0;
	calls->untimed += !exit.timed && !is_birth(thread, &exit);

	if (calls->options.totals) {
		struct call_total *total = call_total_of(
			calls->options.threads_together ? &calls->all : &thread->totals, call->name_id, &call->syscall);
		if (!total || !call_total_count(total, exit.error))
			return false;
		if (exit.timed)
			call_total_time(total, exit.duration);
	}
	return !calls->listener || calls->listener->left(calls->listener->context, thread, &exit);
}

static bool follow_call(struct calls *calls, struct calling_thread *thread, const struct step *step, struct stack stack)
{
	/* The kernel has forgotten the number by the end of a return from a signal handler. */
	if (step->number < 0) {
		calls->events++;
		return true;
	}
	const struct known_call *call = find_call(calls, step);
	if (!call)
		return false;
	if (!call->chosen) {
		/* It ends whatever call the thread was in. */
		thread->entry_era = UINT64_MAX;
		return true;
	}
	calls->events++;
	thread->events++;
	if (step->kind == STEP_ENTRY)
		return enter(calls, thread, call, step);
	bool followed = leave(calls, thread, call, step, stack);
	thread->call = NULL;
	return followed;
}

static bool follow_fault(struct calls *calls, struct calling_thread *thread, struct page_fault fault,
			 struct stack stack)
{
	calls->events++;
	thread->events++;
	++*(fault.major ? &thread->major_faults : &thread->minor_faults);
	fault.stack = stack;
	return !calls->listener || calls->listener->faulted(calls->listener->context, thread, &fault);
}

static bool follow_step(void *context, const void *bytes)
{
	struct calls *calls = context;
	const struct step *step = bytes;
	const struct page_fault *fault = step->kind == STEP_FAULT ? (const struct page_fault *)(step + 1) : NULL;
	struct stack stack = { fault ? (const void *)(fault + 1) : (const void *)(step + 1), step->depth };
	struct calling_thread *thread = find_thread(calls, step->task);
	if (!thread)
		return false;
	switch (step->kind) {
	case STEP_FORK:
		return set_narrow(calls, step->task->pid, is_narrow(calls, step->number));
	case STEP_WIDTH:
		return set_narrow(calls, step->task->pid, step->narrow);
	case STEP_NAME:
	case STEP_END:
		thread->exited = step->kind == STEP_END;
		return true;
	default:
		calls->start_time = calls->start_time ?: step->time;
		return step->kind == STEP_OTHER_SAMPLE ||
		       (fault ? follow_fault(calls, thread, *fault, stack) : follow_call(calls, thread, step, stack));
	}
}

static enum sift_status follow_steps(void *context, const struct out *steps, struct sift_error *err)
{
	struct calls *calls = context;
	TRY(hindsight_take(&calls->hindsight, steps, err));
	return calls->listener ? out_flush(calls->listener->output, err) : SIFT_OK;
}

static enum sift_status check_events(const struct calls *calls, struct trace_matcher *matcher, struct sift_error *err)
{
	const struct recording *recording = calls->recording;
	bool has_calls = false, has_faults = false;
	vec_each(event, &recording->events.list) {
		const struct trace_match *match;
		TRY(trace_match(matcher, *event, &match, err));
		has_calls |= match->wanted != NOT_WANTED && (*event)->attr.sample_type & SAMPLE_RAW;
		has_faults |= (fault_kind(*event) & calls->options.faults) != 0;
	}
	if (calls->options.needs_faults && !has_faults)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s has no such page faults; record them with -e major-faults,minor-faults -c 1 -d",
			    recording->path);
	if (!has_calls && !calls->options.needs_faults)
		return fail(err, SIFT_UNSUPPORTED, "%s has no system calls; record them with `perfsift trace record`",
			    recording->path);
	const char *names = calls->options.names;
	for (char pattern[NAME_MAX]; next_pattern(&names, pattern);)
		if (!syscall_exists(recording->arch, pattern))
			return fail(err, SIFT_INVALID, "-e: the architecture of %s has no system call '%s'",
				    recording->path, pattern);
	return SIFT_OK;
}

static bool names_code(const struct calls *calls)
{
	bool has_faults = false;
	vec_each(event, &calls->recording->events.list)
		has_faults |= (fault_kind(*event) & calls->options.faults) != 0;
	bool has_stacks = events_sample_types(&calls->recording->events) & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER);
	return calls->listener && (has_faults || (calls->options.stacks && has_stacks));
}

static enum sift_status run_makers(struct calls *calls, struct session *session, struct step_maker *makers,
				   struct sift_error *err)
{
	TRY(check_events(calls, &makers->matcher, err));

	struct consumer consumer = { makers,
				     sizeof *makers,
				     step_of_sample,
				     step_of_record,
				     .without_symbols = !names_code(calls),
				     .take = follow_steps,
				     .take_context = calls };
	TRY(session_run(session, &consumer, err));
	TRY(hindsight_finish(&calls->hindsight, calls->recording, err));
	if (calls->untimed)
		notes_add(calls->recording->notes, NOTE_WARNING,
			  "%s: the duration of %" PRIu64 " call%s is unknown, as %s; the times leave %s out",
			  calls->recording->path, calls->untimed, calls->untimed == 1 ? "" : "s",
			  calls->hindsight.era ? "events were lost" : "the recording starts in mid-call",
			  calls->untimed == 1 ? "it" : "them");
	return SIFT_OK;
}

enum sift_status calls_follow(struct calls *calls, const struct recording *recording, struct session *session,
			      const struct call_listener *listener, struct sift_error *err)
{
	calls->recording = recording;
	calls->listener = listener;
	calls->hindsight = (struct hindsight){ follow_step, calls };
	uint32_t jobs = session_jobs(session);
	AUTO_FREE struct step_maker *makers = calloc(jobs, sizeof *makers);
	struct tracepoints *tracepoints = makers ? tracepoints_new(recording) : NULL;
	TRY_ALLOC(tracepoints, err);
	for (uint32_t i = 0; i < jobs; i++)
		makers[i] = step_maker_new(&calls->options, tracepoints);
	enum sift_status status = run_makers(calls, session, makers, err);
	for (uint32_t i = 0; i < jobs; i++)
		trace_matcher_free(&makers[i].matcher);
	tracepoints_free(tracepoints);
	return status;
}

void calls_free(struct calls *calls)
{
	vec_each(thread, &calls->threads)
		call_totals_free(&(*thread)->totals);
	call_totals_free(&calls->all);
	vec_free(&calls->threads);
	table_free(&calls->by_thread);
	table_free(&calls->by_tid);
	table_free(&calls->by_number);
	table_free(&calls->narrow_processes);
	hindsight_free(&calls->hindsight);
	interner_free(&calls->names);
	arena_free(&calls->arena);
}
