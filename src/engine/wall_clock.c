#include "engine/wall_clock.h"

#include <inttypes.h>

enum { MOST_CPUS = 65536 };
enum { SWITCH, WAKING, WAKEUP };
enum { PREV_PID, PREV_STATE, NEXT_PID };

static const struct wanted_tracepoint wanted[] = {
	[SWITCH] = { "sched", "sched_switch", { "prev_pid", "prev_state", "next_pid" } },
	[WAKING] = { "sched", "sched_waking", { "pid" } },
	[WAKEUP] = { "sched", "sched_wakeup", { "pid" } },
	{ 0 },
};

enum sift_status wall_clock_open(struct wall_clock *clock, struct recording *recording, struct sift_error *err)
{
	enum off_cpu_kind kind = off_cpu_kind_of(recording);
	if (kind == OFF_CPU_NONE)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s does not tell when its threads left the CPU; record with --off-cpu", recording->path);
	clock->recording = recording;
	clock->by_whole_waits = kind == OFF_CPU_BY_PERF;
	clock->has_switch_records = has_switch_records(recording);
	clock->matcher = (struct trace_matcher){ tracepoints_new(recording), wanted };
	TRY_ALLOC(clock->matcher.tracepoints, err);
	vec_each(event, &recording->events.list) {
		enum event_role role = role_of_event(recording, *event);
		TRY_ALLOC(vec_append(&clock->roles, role), err);
		if (clock->by_whole_waits && role == ROLE_CPU && !cpu_time_of_sample(&(*event)->attr, 1))
			return fail(err, SIFT_UNSUPPORTED,
				    "%s samples %s by a count, which cannot be added to times; choose one event, or "
				    "give --no-wall-clock",
				    recording->path, (*event)->name);
	}
	return wall_clock_events_add(recording, &clock->events, err);
}

void wall_clock_start(struct wall_clock *clock, struct batches *batches, bool keeps_recorded)
{
	bool by_samples_alone = !clock->has_switch_records && clock->recording->recorder == RECORDER_SIMPLEPERF;
	clock->keeps_cpu_samples = batches->consumer->keeps_cpu_samples;
	clock->keeps_recorded = keeps_recorded;
	clock->lives = (struct lives){ batches, &clock->events, !by_samples_alone };
}

/* One stands for all that are not recorded or not believable. NULL when memory runs out. */
static struct cpu_sighting *cpu_of(struct wall_clock *clock, int32_t cpu)
{
	size_t index = cpu >= 0 && cpu < MOST_CPUS ? (size_t)cpu + 1 : 0;
	return vec_extend_to(&clock->cpus, index + 1) ? &clock->cpus.items[index] : NULL;
}

/* Kernels have moved the bit that tells of preemption, but never into the lowest byte. */
static enum departure departure_of(uint64_t state)
{
	enum { UNINTERRUPTIBLE = 2 };
	uint8_t sleeping = (uint8_t)state;
	return !sleeping ? LEAVES_PREEMPTED : sleeping == UNINTERRUPTIBLE ? LEAVES_UNINTERRUPTIBLY : LEAVES_TO_SLEEP;
}

static enum sift_status take_switch_sample(struct wall_clock *clock, struct sighting at, struct stack_source stack,
					   enum departure why, struct sift_error *err)
{
	TRY(life_about_to_leave(&clock->lives, at, stack, why, err));
	return clock->has_switch_records ? SIFT_OK : life_leaves(&clock->lives, at, why ?: LEAVES_TO_SLEEP, err);
}

static enum sift_status take_switch_tracepoint(struct wall_clock *clock, const struct trace_match *match,
					       struct span payload, struct sighting at, struct stack_source stack,
					       struct sift_error *err)
{
	enum departure why = departure_of(trace_number(match->fields[PREV_STATE], payload));
	int32_t outer_tid = (int32_t)trace_number(match->fields[PREV_PID], payload);
	if (clock->has_switch_records && at.tid != outer_tid && at.tid > 0) {
		union table_value *inner = table_put(&clock->inner_tids, (uint32_t)outer_tid, 0);
		TRY_ALLOC(inner, err);
		inner->number = (uint32_t)at.tid;
	}
	if (clock->has_switch_records)
		return take_switch_sample(clock, at, stack, why, err);
	struct cpu_sighting *cpu = cpu_of(clock, at.cpu);
	TRY_ALLOC(cpu, err);
	at.tid = outer_tid;
	if (cpu->tid != at.tid)
		TRY(life_lost_from_sight(&clock->lives, (struct sighting){ -1, cpu->tid, at.cpu, at.time }, err));
	TRY(take_switch_sample(clock, at, stack, why, err));
	cpu->tid = (int32_t)trace_number(match->fields[NEXT_PID], payload);
	return life_returns(&clock->lives, (struct sighting){ -1, cpu->tid, at.cpu, at.time }, err);
}

static enum sift_status take_tracepoint(struct wall_clock *clock, const struct sample *sample, struct sighting at,
					struct stack_source stack, bool *taken, struct sift_error *err)
{
	const struct trace_match *match;
	TRY(trace_match(&clock->matcher, stack.event, &match, err));
	*taken = match->wanted != NOT_WANTED && sample->raw.size;
	if (!*taken)
		return SIFT_OK;
	if (match->wanted == SWITCH)
		return take_switch_tracepoint(clock, match, sample->raw, at, stack, err);
	uint32_t tid = (uint32_t)trace_number(match->fields[0], sample->raw);
	if (clock->inner_tids.count)
		tid = (uint32_t)table_get(&clock->inner_tids, tid, 0).number;
	return life_woken(&clock->lives, (int32_t)tid, at, stack,
			  trace_is_in_interrupt(tracepoint_fields(match->tracepoint), sample->raw), err);
}

/* Older perf writes its waits at the end, with times far in the future. */
static enum sift_status take_whole_stretch(struct wall_clock *clock, enum event_role role, const struct sample *sample,
					   struct stack_source stack, struct sift_error *err)
{
	enum run_state state = role == ROLE_CPU ? STATE_RUNNING : STATE_BLOCKED;
	struct stretch_request request = {
		{ (uint8_t)state, STATE_ENDED, .sampled = role == ROLE_CPU },
		machine_thread(clock->lives.batches->machine, sample->pid, sample->tid),
		role == ROLE_CPU ? cpu_time_of_sample(&stack.event->attr, sample->period) : sample->period,
		.cpu = sample->cpu,
		.stack = stack,
	};
	TRY_ALLOC(request.thread, err);
	request.end = sample->time >> 63 || sample->time < request.length ? NO_TIME : sample->time;
	return add_stretch_item(clock->lives.batches, &clock->events, &request, err);
}

static enum sift_status take_sample(struct wall_clock *clock, const struct timed_record *timed,
				    const struct sample *sample, bool *taken, struct sift_error *err)
{
	const struct attr *attr = &timed->event->attr;
	enum event_role role =
		timed->event->index < clock->roles.count ? clock->roles.items[timed->event->index] : ROLE_NONE;
	struct sighting at = { sample->pid, sample->tid, sample->cpu, sample->time };
	struct stack_source stack = { timed->event, timed->record };
	bool used = clock->by_whole_waits ? role == ROLE_CPU || role == ROLE_WHOLE_WAIT : role != ROLE_NONE;
	*taken = used && !(role == ROLE_CPU && clock->keeps_cpu_samples);
	if (clock->by_whole_waits)
		return used ? take_whole_stretch(clock, role, sample, stack, err) : SIFT_OK;
	struct cursor raw = cursor_over(sample->raw, timed->record.big_endian);
	switch (role) {
	case ROLE_CPU:
		return life_sampled(&clock->lives, at, stack,
				    attr_has(attr, ATTR_EXCLUDE_KERNEL) ? cpu_time_of_sample(attr, sample->period) : 0,
				    err);
	case ROLE_SWITCH:
		return take_switch_sample(clock, at, stack, LEAVES_UNTOLD, err);
	case ROLE_TRACEPOINT:
		return take_tracepoint(clock, sample, at, stack, taken, err);
	case ROLE_BLOCKED:
		return sample->ip ? life_seen_blocked(&clock->lives, at, stack, cursor_s32(&raw), err) : SIFT_OK;
	default:
		return SIFT_OK;
	}
}

static enum sift_status take_sideband(struct wall_clock *clock, const struct record *record, struct sighting at,
				      uint64_t time_before, struct sift_error *err)
{
	struct task_record task;
	struct comm_record comm;
	switch (record->type) {
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		if (!(record->misc & MISC_SWITCH_OUT))
			return life_returns(&clock->lives, at, err);
		return life_leaves(&clock->lives, at,
				   record->misc & MISC_SWITCH_OUT_PREEMPT ? LEAVES_PREEMPTED : LEAVES_TO_SLEEP, err);
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!parse_task(record, &task))
			return SIFT_OK;
		at = (struct sighting){ task.pid, task.tid, at.cpu, at.time };
		return (record->type == RECORD_FORK ? life_begins : life_ends)(&clock->lives, at, err);
	case RECORD_COMM:
		if (!(record->misc & MISC_COMM_EXEC) || !parse_comm(record, &comm))
			return SIFT_OK;
		return life_execs(&clock->lives, (struct sighting){ comm.pid, comm.tid, at.cpu, at.time }, err);
	case RECORD_LOST:
		TRY_ALLOC(lives_lose_records(&clock->lives, time_before), err);
		return SIFT_OK;
	default:
		return SIFT_OK;
	}
}

enum sift_status wall_clock_take(struct wall_clock *clock, const struct timed_record *timed, bool *taken,
				 struct sift_error *err)
{
	struct sample sample;
	bool is_sample = timed->record.type == RECORD_SAMPLE;
	*taken = false;
	if (!(is_sample ? sample_parse : sample_parse_trailer)(timed->event, &timed->record, &sample))
		return SIFT_OK;
	if (clock->by_whole_waits)
		return is_sample ? take_sample(clock, timed, &sample, taken, err) : SIFT_OK;
	/* The recorder describes what was there before it started at time 0. */
	if (!sample.time || sample.time == NO_TIME)
		return SIFT_OK;
	struct cpu_sighting *cpu = cpu_of(clock, sample.cpu);
	TRY_ALLOC(cpu, err);
	uint64_t time_before = sample.cpu < 0 ? 0 : cpu->time;
	cpu->time = sample.time;
	clock->last_time = MAX(clock->last_time, sample.time);
	if (!is_sample)
		return take_sideband(clock, &timed->record,
				     (struct sighting){ sample.pid, sample.tid, sample.cpu, sample.time }, time_before,
				     err);
	TRY(take_sample(clock, timed, &sample, taken, err));
	*taken &= !clock->keeps_recorded;
	return SIFT_OK;
}

static void note_share(const struct wall_clock *clock, uint64_t part, double least, const char *what)
{
	double share = percent_of(part, clock->lives.tally.all);
	if (part && share >= least)
		notes_add(clock->recording->notes, NOTE_WARNING, "%s: %.3f s of the threads' time (%.1f%%) %s",
			  clock->recording->path, (double)part / NS_PER_SECOND, share, what);
}

enum sift_status wall_clock_finish(struct wall_clock *clock, struct sift_error *err)
{
	const struct life_tally *tally = &clock->lives.tally;
	TRY(lives_end(&clock->lives, clock->last_time, err));
	note_share(clock, tally->unknown, 0, "is of unknown state, as records are missing");
	if (off_cpu_kind_of(clock->recording) == OFF_CPU_TRACED)
		note_share(clock, tally->stackless, 1, "is in waits whose stacks were not seen");
	note_share(clock, tally->borrowed, 1,
		   "is in waits too short to be seen without the right to trace; they have the stacks of like ones");
	if (tally->late_threads)
		notes_add(clock->recording->notes, NOTE_WARNING,
			  "%s: %" PRIu64
			  " threads were waiting as the recording began, and count from when they first ran",
			  clock->recording->path, tally->late_threads);
	return SIFT_OK;
}

void wall_clock_free(struct wall_clock *clock)
{
	lives_free(&clock->lives);
	trace_matcher_free(&clock->matcher);
	tracepoints_free(clock->matcher.tracepoints);
	vec_free(&clock->roles);
	vec_free(&clock->cpus);
	table_free(&clock->inner_tids);
}
