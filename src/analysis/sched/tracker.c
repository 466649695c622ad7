#include "analysis/sched/tracker.h"

#include "file/features.h"

static const struct sched_wait unknown_wait = { UNKNOWN_TIME, UNKNOWN_TIME, UNKNOWN_TIME };

struct tracking {
	struct sched_tracker *tracker;
	sched_step_handler *handle;
	void *context;
};

static struct sched_thread *new_thread(struct sched_tracker *tracker, int32_t id)
{
	struct sched_thread *thread = arena_new(&tracker->arena, struct sched_thread);
	if (!thread || !vec_append(&tracker->threads, thread))
		return NULL;
	*thread = (struct sched_thread){
		.index = (uint32_t)tracker->threads.count - 1,
		.renames = 1,
		.id = id,
		.pid = id ? -1 : 0,
		.tid = id,
		.parent = -1,
		.named_by_record = !id,
		.name = id ? thread->comm : "swapper",
		.left_at = UNKNOWN_TIME,
		.migrated_at = UNKNOWN_TIME,
	};
	return thread;
}

static struct sched_thread *replace_thread(struct sched_tracker *tracker, struct table *table, int32_t id)
{
	union table_value *slot = table_put(table, (uint32_t)id, 0);
	tracker->recent[(uint32_t)id % RECENT_SCHED_THREADS] = NULL;
	return slot ? slot->pointer = new_thread(tracker, id) : NULL;
}

static struct sched_thread *thread_in(struct sched_tracker *tracker, struct table *table, int32_t id)
{
	return table_get(table, (uint32_t)id, 0).pointer ?: replace_thread(tracker, table, id);
}

static void take_comm(struct sched_thread *thread, const char comm[SCHED_COMM_SIZE])
{
	if (comm[0] && !same_text(thread->comm, comm)) {
		memcpy(thread->comm, comm, SCHED_COMM_SIZE);
		thread->renames++;
	}
}

static inline struct sched_thread *thread_of_party(struct sched_tracker *tracker, const struct sched_cpu *cpu,
						   const struct sched_party *party)
{
	struct sched_thread **recent = &tracker->recent[(uint32_t)party->id % RECENT_SCHED_THREADS];
	struct sched_thread *thread = party->id ? *recent : cpu->idle;
	if (UNLIKELY(!thread || thread->id != party->id)) {
		if (!(thread = thread_in(tracker, &tracker->by_id, party->id)))
			return NULL;
		thread->was_active = true;
		*recent = thread;
	}
	if (UNLIKELY(!thread->named_by_record))
		take_comm(thread, party->comm);
	return thread;
}

const struct sched_thread *sched_thread_of_task(const struct sched_tracker *tracker, const struct task *task)
{
	return table_get(tracker->in_namespace ? &tracker->by_local_id : &tracker->by_id, (uint32_t)task->tid, 0)
		.pointer;
}

static void take_names(struct sched_thread *thread, const struct task *task)
{
	thread->pid = task->pid;
	thread->tid = task->tid;
	thread->named_by_record |= task->named;
	thread->name = task->named ? task->comm : thread->name;
	thread->renames++;
}

static bool apply_record(struct sched_tracker *tracker, const struct sched_event *event)
{
	struct table *table = tracker->in_namespace ? &tracker->by_local_id : &tracker->by_id;
	struct sched_thread *thread = thread_in(tracker, table, event->task->tid);
	if (thread && event->kind == SCHED_FORK && thread->was_active)
		thread = replace_thread(tracker, table, event->task->tid);
	if (!thread)
		return false;
	if (event->kind == SCHED_FORK)
		thread->parent = event->parent;
	take_names(thread, event->task);
	return true;
}

/* A switch's sample is of the thread that leaves, though one that is ending may have no id any more. */
static void learn_from_sample(struct sched_tracker *tracker, struct sched_thread *thread,
			      const struct sched_event *event)
{
	const struct task *task = event->task;
	bool renamed = tracker->in_namespace && task->named && task->comm != thread->name;
	if (LIKELY(thread->pid == event->pid && thread->tid == event->tid && !renamed) || event->tid <= 0 ||
	    !thread->id)
		return;
	const struct sched_thread *described = sched_thread_of_task(tracker, task);
	thread->parent = described ? described->parent : -1;
	take_names(thread, task);
}

/* Until now both kinds of id shared a table. The threads that payloads told of stay, without what records said. */
static bool enter_namespace(struct sched_tracker *tracker)
{
	tracker->in_namespace = true;
	SWAP(tracker->by_id, tracker->by_local_id);
	vec_each(item, &tracker->threads) {
		struct sched_thread *thread = *item;
		if (!thread->was_active)
			continue;
		union table_value *own = table_put(&tracker->by_id, (uint32_t)thread->id, 0);
		union table_value *local = table_put(&tracker->by_local_id, (uint32_t)thread->id, 0);
		if (!own || !local)
			return false;
		own->pointer = thread;
		local->pointer = local->pointer == thread ? NULL : local->pointer;
		thread->pid = thread->parent = -1;
		thread->named_by_record = false;
		thread->name = thread->comm;
		thread->renames++;
	}
	return true;
}

/* A thread may have run on any CPU while events were lost. */
static uint64_t time_between(const struct sched_tracker *tracker, uint64_t start, uint64_t end)
{
	return start >= tracker->lost_until && start <= end ? end - start : UNKNOWN_TIME;
}

static void enter_phase(struct sched_thread *thread, enum sched_phase phase, uint64_t now)
{
	thread->phase = (uint8_t)phase;
	thread->phase_start = now;
	thread->migrated_at = UNKNOWN_TIME;
}

static void start_run(struct sched_tracker *tracker, struct sched_thread *thread, uint64_t now)
{
	struct sched_wait *wait = &thread->wait;
	*wait = unknown_wait;
	wait->state = thread->left_as;
	wait->total = time_between(tracker, thread->left_at, now);
	if (thread->phase == PHASE_READY)
		wait->delay = time_between(tracker, thread->phase_start, now);
	if (wait->delay != UNKNOWN_TIME && thread->migrated_at <= now)
		wait->before_migration = time_between(tracker, thread->phase_start, thread->migrated_at);
	thread->left_at = UNKNOWN_TIME;
	enter_phase(thread, PHASE_RUNNING, now);
}

static bool apply_switch(struct sched_tracker *tracker, struct sched_cpu *cpu, struct sched_thread *old,
			 struct sched_step *step)
{
	const struct sched_event *event = step->event;
	struct sched_thread *next = thread_of_party(tracker, cpu, &event->next);
	if (!next)
		return false;
	learn_from_sample(tracker, old, event);
	tracker->switches++;
	if (cpu->running && cpu->running->id != old->id) {
		tracker->broken_switches++;
		if (cpu->running->phase == PHASE_RUNNING && cpu->running->phase_start == cpu->since)
			cpu->running->phase = PHASE_UNSEEN;
	}
	bool known = cpu->running && cpu->running->index == old->index && cpu->since <= event->time;
	step->next = next;
	step->run_start = known ? cpu->since : UNKNOWN_TIME;
	step->wait = known ? old->wait : unknown_wait;
	step->priority = known ? cpu->priority : event->subject.priority;

	old->left_as = event->state;
	old->left_at = event->time;
	enter_phase(old, event->state == 'R' ? PHASE_READY : PHASE_ASLEEP, event->time);
	start_run(tracker, next, event->time);
	cpu->running = next;
	cpu->priority = event->next.priority;
	cpu->since = event->time;
	cpu->was_busy |= old->id || next->id;
	return true;
}

static void apply_wakeup(struct sched_tracker *tracker, struct sched_thread *thread, uint64_t now)
{
	bool is_awake = thread->phase == PHASE_RUNNING || thread->phase == PHASE_READY;
	if (is_awake && thread->phase_start >= tracker->lost_until)
		return;
	tracker->wakeups++;
	enter_phase(thread, PHASE_READY, now);
}

static void apply_loss(struct sched_tracker *tracker, const struct sched_event *event)
{
	tracker->lost_until = MAX(tracker->latest + 1, event->time == NO_TIME ? 0 : event->time);
	vec_each(cpu, &tracker->cpus)
		if (event->cpu < 0 || event->cpu == cpu - tracker->cpus.items)
			cpu->since = UNKNOWN_TIME;
}

static struct sched_cpu *find_cpu(struct sched_tracker *tracker, int32_t number)
{
	if (!vec_extend_to(&tracker->cpus, (size_t)number + 1))
		return NULL;
	struct sched_cpu *cpu = &tracker->cpus.items[number];
	return cpu->idle || (cpu->idle = new_thread(tracker, 0)) ? cpu : NULL;
}

static bool apply_sample(struct sched_tracker *tracker, struct sched_step *step)
{
	const struct sched_event *event = step->event;
	bool ids_differ = event->kind == SCHED_SWITCH && event->tid != event->subject.id && event->tid != -1;
	if (UNLIKELY(ids_differ && !tracker->in_namespace) && !enter_namespace(tracker))
		return false;
	struct sched_cpu *cpu = find_cpu(tracker, event->cpu);
	struct sched_thread *thread = cpu ? thread_of_party(tracker, cpu, &event->subject) : NULL;
	if (!thread)
		return false;
	step->subject = thread;
	tracker->latest = MAX(tracker->latest, event->time);
	tracker->has_waking |= event->kind == SCHED_WAKING;
	cpu->was_busy |= event->tid > 0;
	if (event->kind == SCHED_SWITCH)
		return apply_switch(tracker, cpu, thread, step);
	if (event->kind == SCHED_MIGRATE)
		thread->migrated_at = event->time;
	else if (event->kind != SCHED_RUNTIME)
		apply_wakeup(tracker, thread, event->time);
	return true;
}

static enum sift_status track_event(const struct tracking *tracking, const struct sched_event *event,
				    struct sift_error *err)
{
	struct sched_tracker *tracker = tracking->tracker;
	struct sched_step step = { event };
	if (event->kind == SCHED_NAME || event->kind == SCHED_FORK)
		return apply_record(tracker, event) ? SIFT_OK : no_memory(err);
	if (event->kind == SCHED_WAKEUP && tracker->has_waking)
		return SIFT_OK;
	if (event->kind == SCHED_LOST)
		apply_loss(tracker, event);
	else
		TRY_ALLOC(apply_sample(tracker, &step), err);
	return tracking->handle(tracking->context, &step, err);
}

static enum sift_status track_events(void *tracking, const struct sched_event *first, const struct sched_event *end,
				     struct sift_error *err)
{
	for (const struct sched_event *event = first; event < end; event = sched_event_after(event))
		TRY(track_event(tracking, event, err));
	return SIFT_OK;
}

enum sift_status sched_track(struct sched_tracker *tracker, const struct sched_source *source,
			     sched_step_handler *handle, void *context, struct sift_error *err)
{
	struct cursor counts = feature_cursor(source->recording, FEATURE_NRCPUS);
	cursor_skip(&counts, sizeof(uint32_t));
	uint32_t online = cursor_u32(&counts);
	tracker->online_cpus = MIN(online, MOST_SCHED_CPUS);
	TRY_ALLOC(vec_extend_to(&tracker->cpus, tracker->online_cpus), err);
	TRY(sched_events_read(source, track_events, &(struct tracking){ tracker, handle, context }, err));
	if (!tracker->switches)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s has no samples of sched:sched_switch; record with `perfsift sched record`",
			    source->recording->path);
	return SIFT_OK;
}

void sched_tracker_free(struct sched_tracker *tracker)
{
	vec_free(&tracker->threads);
	vec_free(&tracker->cpus);
	table_free(&tracker->by_id);
	table_free(&tracker->by_local_id);
	arena_free(&tracker->arena);
}
