#include "machine/history.h"

/* A process may map thousands of files while a worker lags behind, so a search skips this many versions at a time. */
enum { SKIP = 64 };

/* A search stops at the version of its epoch, so the older ones may be gone. */
struct space_version {
	uint64_t since, number;
	struct space *space;
	struct space_version *older, *far_older;
	uint64_t far_since;
};

struct thread_version {
	uint64_t since;
	const struct thread_version *older;
	struct thread *thread;
	const struct task *task; /* NULL while no record has described the thread */
	const struct process *process;
};

struct thread_history {
	_Atomic(const struct thread_version *) versions;
	const char *placeholder;
};

static struct space_version *new_space_version(struct history *history)
{
	struct space_version *version = history->spare;
	if (version) {
		history->spare = version->older;
		return version;
	}
	pthread_mutex_lock(&history->lock);
	version = arena_alloc(&history->arena, sizeof *version);
	pthread_mutex_unlock(&history->lock);
	return version;
}

bool history_set_space(struct history *history, struct process *process, struct space *space)
{
	struct space_version *old = process->versions, *version = new_space_version(history);
	if (!version || (old && !vec_append(&history->retired, old))) {
		space_release(space);
		return false;
	}
	*version = (struct space_version){ ++history->epoch, old ? old->number + 1 : 0, space, old };
	if (old) {
		version->far_older = old->number % SKIP ? old->far_older : old;
		version->far_since = old->number % SKIP ? old->far_since : old->since;
	}
	process->space = space;
	atomic_store_explicit(&process->versions, version, memory_order_release);
	return true;
}

void history_release(struct history *history, struct space_version *version)
{
	space_release(version->space);
	version->older = history->spare;
	history->spare = version;
}

const struct space *space_at(const struct process *process, uint64_t epoch)
{
	const struct space_version *version =
		process ? atomic_load_explicit(&process->versions, memory_order_acquire) : NULL;
	while (version && version->since > epoch)
		version = version->far_since > epoch ? version->far_older : version->older;
	return version ? version->space : NULL;
}

/* This and the next three need the lock. */
static bool add_version(struct history *history, struct thread_history *past, struct thread_version version)
{
	version.older = past->versions;
	const struct thread_version *copy =
		version.thread ? arena_copy(&history->arena, &version, sizeof version) : NULL;
	if (copy)
		atomic_store_explicit(&past->versions, copy, memory_order_release);
	return copy;
}

static bool add_unknown_thread(struct history *history, struct thread_history *past, int32_t tid, uint64_t since)
{
	struct thread thread = { tid, past->placeholder, past->placeholder };
	return add_version(
		history, past,
		(struct thread_version){ since, .thread = arena_copy(&history->arena, &thread, sizeof thread) });
}

static struct thread_history *history_of(struct history *history, int32_t tid)
{
	union table_value *slot = table_put(&history->threads, (uint32_t)tid, 0);
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	struct thread_history *past = arena_new(&history->arena, struct thread_history);
	if (past && (past->placeholder = tid ? arena_printf(&history->arena, ":%d", tid) : history->idle_name) &&
	    add_unknown_thread(history, past, tid, 0))
		slot->pointer = past;
	return slot->pointer;
}

static const struct task *stand_in(struct history *history, struct task task, const void *origin)
{
	union table_value *slot = table_put(&history->stand_ins, (uintptr_t)origin, (uint32_t)task.pid);
	if (slot && !slot->pointer)
		slot->pointer = arena_copy(&history->arena, &task, sizeof task);
	return slot ? slot->pointer : NULL;
}

static struct task unnamed_task(const struct thread_history *past, const struct thread *thread)
{
	return (struct task){ thread, -1, thread->tid, past->placeholder, thread->tid == 0 };
}

struct thread *history_unknown_thread(struct history *history, int32_t tid, struct task *task)
{
	pthread_mutex_lock(&history->lock);
	const struct thread_history *past = history_of(history, tid);
	pthread_mutex_unlock(&history->lock);
	if (!past)
		return NULL;
	*task = unnamed_task(past, past->versions->thread);
	return past->versions->thread;
}

bool history_set_task(struct history *history, const struct task *task, const struct process *process)
{
	pthread_mutex_lock(&history->lock);
	struct thread_history *past = history_of(history, task->tid);
	bool added = past && add_version(history, past,
					 (struct thread_version){ ++history->epoch, NULL, past->versions->thread, task,
								  process });
	pthread_mutex_unlock(&history->lock);
	return added;
}

bool history_end_thread(struct history *history, int32_t tid)
{
	pthread_mutex_lock(&history->lock);
	struct thread_history *past = history_of(history, tid);
	bool added = past && add_unknown_thread(history, past, tid, ++history->epoch);
	pthread_mutex_unlock(&history->lock);
	return added;
}

void history_free(struct history *history)
{
	vec_each(version, &history->retired)
		history_release(history, *version);
	space_release(history->kernel.space);
	vec_free(&history->retired);
	table_free(&history->threads);
	table_free(&history->stand_ins);
	arena_free(&history->arena);
}

static struct thread_state *state_of(struct history_reader *reader, int32_t tid)
{
	struct thread_state *state = table_get(&reader->by_tid, (uint32_t)tid, 0).pointer;
	if (LIKELY(state))
		return state;
	union table_value *slot = table_put(&reader->by_tid, (uint32_t)tid, 0);
	if (!slot || !(state = arena_new(&reader->arena, struct thread_state)))
		return NULL;
	pthread_mutex_lock(&reader->history->lock);
	state->tid = tid;
	state->history = history_of(reader->history, tid);
	pthread_mutex_unlock(&reader->history->lock);
	return slot->pointer = state->history ? state : NULL;
}

static const struct thread_version *version_at(const struct thread_state *state, uint64_t epoch)
{
	const struct thread_version *version = atomic_load_explicit(&state->history->versions, memory_order_acquire);
	while (version->since > epoch)
		version = version->older;
	return version;
}

/* A thread whose process no record has named belongs to the one that its sample names. */
static bool take_process_of_sample(struct history_reader *reader, struct thread_state *state,
				   const struct thread_version *version, int32_t pid)
{
	struct task task = version->task ? *version->task : unnamed_task(state->history, version->thread);
	task.pid = pid;
	const struct task *last = state->task;
	if (!last || last->thread != task.thread || last->pid != pid || last->comm != task.comm) {
		pthread_mutex_lock(&reader->history->lock);
		state->task = stand_in(reader->history, task, version);
		pthread_mutex_unlock(&reader->history->lock);
	}
	const struct thread_state *leader = pid == -1 ? state : state_of(reader, pid);
	if (leader)
		state->space = space_at(version_at(leader, state->epoch)->process, state->epoch);
	return leader && state->task;
}

struct thread_state *look_thread_up(struct history_reader *reader, int32_t pid, int32_t tid, uint64_t epoch)
{
	struct thread_state *state = reader->recent[(uint32_t)tid % RECENT_THREADS] = state_of(reader, tid);
	if (!state || LIKELY(state->task && state->epoch == epoch && state->pid == pid))
		return state;
	const struct thread_version *version = version_at(state, epoch);
	state->epoch = epoch;
	state->pid = pid;
	if (UNLIKELY(!version->task || (version->task->pid == -1 && pid != -1)))
		return take_process_of_sample(reader, state, version, pid) ? state : NULL;
	state->task = version->task;
	state->space = space_at(version->process, epoch);
	return state;
}

void history_reader_free(struct history_reader *reader)
{
	table_free(&reader->by_tid);
	arena_free(&reader->arena);
}
