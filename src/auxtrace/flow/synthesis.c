#include "auxtrace/flow/synthesis.h"

/* NULL if it is left out, or when memory runs out. */
static inline struct flow_sample *add_sample(struct flow_synthesis *synthesis, const struct flow_lane *lane,
					     enum flow_event event, uint64_t ip)
{
	if (UNLIKELY(synthesis->skipped < synthesis->settings->skipped)) {
		synthesis->skipped++;
		return NULL;
	}
	if (UNLIKELY(!vec_reserve(&synthesis->samples, synthesis->samples.count + 1))) {
		synthesis->out_of_memory = true;
		return NULL;
	}
	const struct flow_thread *thread = lane->thread;
	struct flow_sample *sample = &synthesis->samples.items[synthesis->samples.count++];
	synthesis->weight++;
	*sample = (struct flow_sample){ lane->place,
					ip,
					.period = 1,
					{ lane->time, thread->instructions, thread->cycles },
					.depth = (uint32_t)thread->calls.count,
					.event = (uint8_t)event };
	return sample;
}

static void *allocate(struct flow_synthesis *synthesis, size_t size)
{
	void *memory = arena_alloc(synthesis->arena, size);
	synthesis->out_of_memory |= !memory;
	return memory;
}

static void attach(struct flow_synthesis *synthesis, struct flow_sample *sample, const struct flow_extras *extras)
{
	struct flow_extras *kept = allocate(synthesis, sizeof *kept);
	if (kept)
		*kept = *extras;
	sample->extras = kept;
	synthesis->weight += extras->caller_count + extras->branch_count;
}

void synthesize_stacks(struct flow_synthesis *synthesis, const struct flow_thread *thread, struct flow_extras *extras)
{
	const struct flow_settings *settings = synthesis->settings;
	size_t callers = MIN(thread->calls.count, MAX(settings->chain_depth, 1) - 1);
	size_t words = callers + (size_t)thread->branch_count * BRANCH_WORDS;
	uint64_t *kept = words ? allocate(synthesis, words * sizeof *kept) : NULL;
	if (!kept)
		return;
	for (size_t i = 0; i < callers; i++)
		kept[i] = thread->calls.items[thread->calls.count - 1 - i].call.return_address;
	flow_thread_copy_branches(thread, settings->branch_depth, kept + callers);
	extras->callers = kept;
	extras->caller_count = (uint32_t)callers;
	extras->branches = kept + callers;
	extras->branch_count = thread->branch_count;
}

/* A count of cycles is exact only for the instruction that it came with. */
static inline bool knows_cycles(const struct flow_settings *settings, const struct flow_lane *lane)
{
	return !settings->exact_cycles || lane->done.instructions <= lane->counted_at + 1;
}

static inline void take_ipc(const struct flow_settings *settings, struct flow_lane *lane, enum flow_event event,
			    struct flow_extras *extras)
{
	struct flow_counts *shown = &lane->ipc_shown[event];
	if (LIKELY(lane->done.cycles == shown->cycles || !knows_cycles(settings, lane)))
		return;
	extras->ipc_instructions = lane->done.instructions - shown->instructions;
	extras->ipc_cycles = lane->done.cycles - shown->cycles;
	*shown = lane->done;
}

static inline void count_instructions(struct flow_lane *lane, uint64_t count)
{
	lane->done.instructions += count;
	lane->thread->instructions += count;
}

/* Between the times that the trace gives, an instruction counts as a tick. */
static uint64_t estimated_time(const struct flow_lane *lane)
{
	return lane->horizon + lane->done.instructions - lane->horizon_instructions;
}

/* As in perf, no sample marks the period that begins first after a pause, and until then each comes a tick early. */
static uint64_t instructions_left_in_period(struct flow_lane *lane, uint64_t ticks)
{
	uint64_t now = estimated_time(lane);
	if (!lane->keeps_pace && ((now + 1) & -ticks) > lane->period_start) {
		lane->period_start = (now + 1) & -ticks;
		lane->keeps_pace = true;
	}
	now += !lane->keeps_pace;
	return lane->period_start + ticks > now ? lane->period_start + ticks - now : 1;
}

static void plan_next_sample(const struct flow_settings *settings, struct flow_lane *lane)
{
	uint64_t distance = settings->period_ticks ? instructions_left_in_period(lane, settings->period_ticks)
						   : settings->period_instructions;
	if (!distance || __builtin_add_overflow(lane->done.instructions, distance, &lane->next_sample))
		lane->next_sample = UINT64_MAX;
}

static void start_period(const struct flow_settings *settings, struct flow_lane *lane)
{
	lane->period_start =
		MAX(estimated_time(lane) & -settings->period_ticks, lane->period_start + settings->period_ticks);
	plan_next_sample(settings, lane);
}

static void add_counted_sample(struct flow_synthesis *synthesis, struct flow_lane *lane, enum flow_event event,
			       const struct flow_run *run, uint32_t steps, uint64_t period)
{
	bool branches = steps + 1 == run->instructions && run->last_size;
	struct flow_sample *sample = add_sample(synthesis, lane, event, branches ? flow_run_last(run) : run->start);
	if (!sample)
		return;
	sample->period = period;
	sample->set = run->set;
	sample->flags = run->flags & TRACED_IN_TRANSACTION;
	sample->steps = (uint16_t)(branches ? 0 : steps);
	if (steps + 1 == run->instructions && run->flags & (TRACED_BRANCH | TRACED_CONDITIONAL)) {
		sample->flags = run->flags | TRACED_BRANCH;
		sample->addr = run->flags & TRACED_BRANCH ? run->target : 0;
		sample->size = run->last_size;
	}
	struct flow_extras extras = { 0 };
	take_ipc(synthesis->settings, lane, event, &extras);
	synthesize_stacks(synthesis, lane->thread, &extras);
	if (extras.callers || extras.ipc_cycles)
		attach(synthesis, sample, &extras);
}

/* Counts the run's instructions, among which may be samples. */
static void sample_instructions(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_run *run)
{
	const struct flow_settings *settings = synthesis->settings;
	uint64_t first = lane->done.instructions, end = first + run->instructions;
	if (run->flags & FLOW_FOLDED) {
		count_instructions(lane, run->instructions);
		lane->next_sample = settings->period_ticks ? 0 : UINT64_MAX;
		return;
	}
	if (!lane->next_sample && run->instructions)
		plan_next_sample(settings, lane);
	while (run->instructions && lane->next_sample <= end) {
		uint32_t steps = (uint32_t)(lane->next_sample - first - 1);
		count_instructions(lane, lane->next_sample - lane->done.instructions);
		if (settings->events[FLOW_INSTRUCTIONS])
			add_counted_sample(synthesis, lane, FLOW_INSTRUCTIONS, run, steps,
					   lane->done.instructions - lane->sampled.instructions);
		lane->sampled.instructions = lane->done.instructions;
		if (settings->events[FLOW_CYCLES] && lane->done.cycles != lane->sampled.cycles &&
		    knows_cycles(settings, lane)) {
			add_counted_sample(synthesis, lane, FLOW_CYCLES, run, steps,
					   lane->done.cycles - lane->sampled.cycles);
			lane->sampled.cycles = lane->done.cycles;
		}
		start_period(settings, lane);
	}
	count_instructions(lane, end - lane->done.instructions);
}

static inline void add_branch_sample(struct flow_synthesis *synthesis, struct flow_lane *lane,
				     const struct flow_run *run, const struct traced_call *ended)
{
	struct flow_sample *sample = add_sample(synthesis, lane, FLOW_BRANCHES, flow_run_last(run));
	if (!sample)
		return;
	sample->addr = run->target;
	sample->flags = run->flags & (uint16_t)~FLOW_FOLDED;
	sample->set = run->set;
	sample->size = run->last_size;
	struct flow_extras extras = { 0 };
	take_ipc(synthesis->settings, lane, FLOW_BRANCHES, &extras);
	struct traced_call *kept = ended ? allocate(synthesis, sizeof *kept) : NULL;
	if (kept)
		*kept = *ended;
	extras.ended = kept;
	if (kept || extras.ipc_cycles)
		attach(synthesis, sample, &extras);
}

static void pause_sampling(const struct flow_settings *settings, struct flow_lane *lane)
{
	lane->keeps_pace = false;
	if (settings->period_ticks)
		lane->next_sample = 0;
}

/*
 * Where CoreSight's tracing begins or ends. A branch stack never spans a pause, and a last sample has what is left of
 * it. The calls stay open only if the code has been left by one, or by an exception.
 */
static void take_coresight_edge(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_run *run)
{
	const struct flow_settings *settings = synthesis->settings;
	bool ends = run->flags & TRACED_END;
	if (ends && settings->branch_depth && settings->events[FLOW_INSTRUCTIONS]) {
		add_counted_sample(synthesis, lane, FLOW_INSTRUCTIONS, run,
				   run->instructions ? run->instructions - 1 : 0,
				   lane->done.instructions - lane->sampled.instructions);
		lane->sampled = lane->done;
		lane->next_sample = lane->thread->branch_count = 0;
	}
	const struct traced_call *ended = NULL;
	if (run->flags & FLOW_STACK_FLAGS && !flow_thread_follow(lane->thread, run, lane->time, &ended))
		synthesis->out_of_memory = true;
	if (run->flags & TRACED_BRANCH && settings->branch_mask)
		add_branch_sample(synthesis, lane, run, ended);
	if (ends && !(run->flags & TRACED_CALL))
		flow_thread_forget(lane->thread);
}

/* Like the hardware's own, and as in perf, a branch stack does not follow its thread to another CPU. */
static void add_last_branch(struct flow_synthesis *synthesis, const struct flow_lane *lane, const struct flow_run *run)
{
	struct flow_thread *thread = lane->thread;
	if (thread->branch_lane != lane)
		thread->branch_count = 0;
	thread->branch_lane = lane;
	if (!flow_thread_add_branch(thread, run, synthesis->settings->branch_depth))
		synthesis->out_of_memory = true;
}

static inline void take_branch(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_run *run)
{
	const struct flow_settings *settings = synthesis->settings;
	const struct traced_call *ended = NULL;
	if (run->flags & FLOW_STACK_FLAGS && !flow_thread_follow(lane->thread, run, lane->time, &ended))
		synthesis->out_of_memory = true;
	if (settings->branch_depth)
		add_last_branch(synthesis, lane, run);
	if (run->flags & settings->branch_mask)
		add_branch_sample(synthesis, lane, run, ended);
	if (UNLIKELY(run->flags & TRACED_END))
		pause_sampling(settings, lane);
}

static size_t add_passage(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_run *runs,
			  size_t count)
{
	enum { MOST_RUNS = 1024, RUNS_PER_WEIGHT = 4 };
	struct flow_thread *thread = lane->thread;
	count = MIN(count, MOST_RUNS);
	struct flow_passage *passage = allocate(synthesis, sizeof *passage + count * sizeof *runs);
	struct flow_sample *sample = add_sample(synthesis, lane, FLOW_INSTRUCTIONS, runs->start ?: runs->target);
	if (!passage || !sample)
		return count;
	if (lane->running == thread && !thread->after_gap && lane->time > lane->passage_time)
		thread->traced_time += lane->time - lane->passage_time;
	*passage = (struct flow_passage){ thread->traced_time, thread->after_gap, (uint32_t)count };
	sample->period = 0;
	for (size_t i = 0; i < count; i++)
		sample->period += (passage->runs[i] = runs[i]).instructions;
	count_instructions(lane, sample->period);
	attach(synthesis, sample, &(struct flow_extras){ .passage = passage });
	synthesis->weight += count / RUNS_PER_WEIGHT;
	lane->running = runs[count - 1].flags & TRACED_END ? NULL : thread;
	lane->passage_time = MAX(lane->passage_time, lane->time);
	thread->after_gap = false;
	return count;
}

size_t synthesize_runs(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_run *runs,
		       size_t count, size_t limit)
{
	const struct flow_settings *settings = synthesis->settings;
	uint32_t noted =
		FLOW_STACK_FLAGS | TRACED_END | settings->branch_mask | (settings->branch_depth ? TRACED_BRANCH : 0);
	size_t taken = 0;
	lane->lost &= !count;
	if (settings->passages)
		return count ? add_passage(synthesis, lane, runs, count) : 0;
	while (taken < count && synthesis->weight < limit) {
		const struct flow_run *run = &runs[taken++];
		if (LIKELY(lane->done.instructions + run->instructions < lane->next_sample))
			count_instructions(lane, run->instructions);
		else
			sample_instructions(synthesis, lane, run);
		if (UNLIKELY(run->flags & (TRACED_BEGIN | TRACED_END)) && settings->format.is_coresight)
			take_coresight_edge(synthesis, lane, run);
		else if (run->flags & noted)
			take_branch(synthesis, lane, run);
	}
	return taken;
}

static void set_horizon(const struct flow_settings *settings, struct flow_lane *lane, uint64_t time,
			uint64_t instructions_since)
{
	if (!settings->period_ticks || time <= lane->horizon)
		return;
	lane->horizon = time;
	lane->horizon_instructions = lane->done.instructions - instructions_since;
	lane->next_sample = 0;
}

static void add_event_sample(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_mark *mark)
{
	if (mark->detail == FLOW_CBR && mark->flags == lane->bus_ratio)
		return;
	if (mark->detail == FLOW_CBR)
		lane->bus_ratio = mark->flags;
	struct flow_sample *sample =
		synthesis->settings->events[mark->detail] ? add_sample(synthesis, lane, mark->detail, mark->ip) : NULL;
	if (!sample)
		return;
	if (mark->detail == FLOW_TRANSACTIONS) {
		sample->addr = mark->payload;
		sample->flags = (uint16_t)mark->flags;
	}
	/* Like the beginning of tracing, it then leads from nowhere to the code. */
	if (mark->detail == FLOW_PSB && lane->lost)
		SWAP(sample->ip, sample->addr);
	struct flow_extras extras = { .raw_flags = mark->flags, .raw_payload = mark->payload };
	synthesize_stacks(synthesis, lane->thread, &extras);
	attach(synthesis, sample, &extras);
}

void synthesize_mark(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_mark *mark)
{
	const struct flow_settings *settings = synthesis->settings;
	if (settings->timed && mark->time)
		lane->time = counter_to_time(&settings->format.clock, mark->time);
	if (mark->cycles > lane->section_cycles) {
		lane->done.cycles += mark->cycles - lane->section_cycles;
		lane->thread->cycles += mark->cycles - lane->section_cycles;
		lane->counted_at = mark->kind == MARK_EVENT ? 0 : lane->done.instructions;
	}
	lane->section_cycles = mark->cycles;
	lane->thread->after_gap |= lane->lost;
	lane->has_horizons |= mark->kind == MARK_HORIZON;
	if (mark->kind == MARK_HORIZON)
		set_horizon(settings, lane, mark->payload, mark->ip);
	else if (!lane->has_horizons)
		set_horizon(settings, lane, mark->time, 0);
	if (mark->kind == MARK_EVENT)
		add_event_sample(synthesis, lane, mark);
	if (mark->kind != MARK_GAP || mark->detail == GAP_NONE)
		return;
	lane->lost = lane->thread->after_gap = true;
	pause_sampling(settings, lane);
	/* Code that is missing mostly returns to where it was called. */
	if (mark->detail != GAP_NO_CODE)
		flow_thread_forget(lane->thread);
}
