#include "engine/stretch_samples.h"

enum { MOST_WEIGHT = 1536, MOST_HIDDEN_FRAMES = 12 };

/* The thread that waited, or the one that woke it. */
struct party {
	const struct event *event;
	const struct task *task;
	const struct space *space;
	struct stack_source stack;
};

/* An item's detail. */
struct shown_stretch {
	struct stretch stretch;
	uint64_t length, end;
	int32_t cpu;
	bool in_kernel;
	struct party own, waker;
};

static enum sift_status add_event(struct recording *recording, const char *name, uint8_t kind,
				  const struct event **added, struct sift_error *err)
{
	const uint64_t inherited = SAMPLE_CPU | SAMPLE_CALLCHAIN;
	struct attr attr = { .type = EVENT_SOFTWARE,
			     .config = SOFTWARE_CPU_CLOCK,
			     .sample_period = 1,
			     .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD |
					    (events_sample_types(&recording->events) & inherited) };
	vec_each(event, &recording->events.list)
		attr.sample_type |= (*event)->off_cpu ? SAMPLE_CALLCHAIN : 0;
	struct event *event;
	TRY(events_add(&recording->events, &attr, (struct words){ 0 }, &event, err));
	event->wall_clock = kind;
	*added = event;
	return events_rename(&recording->events, event, name, err);
}

enum sift_status wall_clock_events_add(struct recording *recording, struct wall_clock_events *events,
				       struct sift_error *err)
{
	TRY(add_event(recording, "wall-clock", EVENT_OF_STRETCHES, &events->stretches, err));
	return add_event(recording, "wake-ups", EVENT_OF_WAKE_UPS, &events->wake_ups, err);
}

/* Every wait ends in these, and every wake-up, so they say nothing of this one. */
static bool is_scheduler_function(const char *name)
{
	static const char *const starts[] = {
		"perf_trace_",
		"traceiter_",
		"perf_event_task_sched",
		"schedule",
		"preempt_schedule",
		"try_to_wake_up",
		"wake_up",
		"default_wake_function",
		"autoremove_wake_function",
	};
	name += strspn(name, "_");
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (starts_with(name, starts[i]))
			return true;
	return false;
}

/* Makes the first frame after the scheduler's the sample's own. False when memory runs out. */
static bool hide_scheduler(struct visit *visit, struct stretch *stretch)
{
	struct words chain = visit->sample.chain;
	if (chain.count < 2 || words_at(chain, 0) != CONTEXT_KERNEL)
		return true;
	for (uint32_t i = 0; i < MIN(chain.count - 1, MOST_HIDDEN_FRAMES) && words_at(chain, i + 1) < CONTEXT_FIRST;
	     i++) {
		uint64_t ip = words_at(chain, i + 1);
		visit->frame = i ? visit_return_frame(visit, MODE_KERNEL, ip) : visit_frame(visit, MODE_KERNEL, ip);
		visit->sample.ip = ip;
		stretch->hidden_frames = i;
		if (!visit->frame || !visit->frame->name || !is_scheduler_function(visit->frame->name))
			return visit->frame;
	}
	return true;
}

/* Only what tells of the code is kept of the recorded sample. */
static struct sample sample_of(const struct shown_stretch *shown, const struct party *party)
{
	struct sample recorded = { .mode = shown->in_kernel ? MODE_KERNEL : MODE_USER, .cpu = shown->cpu };
	if (party->stack.event)
		sample_parse(party->stack.event, &party->stack.record, &recorded);
	return (struct sample){ .ip = recorded.ip,
				.pid = party->task->pid,
				.tid = party->task->tid,
				.cpu = party == &shown->own ? shown->cpu : recorded.cpu,
				.misc = recorded.misc,
				.mode = recorded.mode,
				.chain = recorded.chain,
				.data_src = DATA_SRC_UNKNOWN,
				.branches = recorded.branches,
				.user_regs = recorded.user_regs,
				.stack = recorded.stack };
}

static enum sift_status show_party(struct worker *worker, const struct shown_stretch *shown, const struct party *party,
				   struct range span, struct visit *visit, struct sift_error *err)
{
	struct stretch stretch = shown->stretch;
	stretch.source = party->stack.event;
	if (span.last != shown->end) {
		stretch.next_state = STATE_UNKNOWN;
		stretch.sampled = false;
	}
	visit->event = party->event;
	visit->task = party->task;
	visit->user_space = party->space;
	visit->frame = NULL;
	visit->sample = sample_of(shown, party);
	visit->sample.time = span.last;
	visit->sample.period = span.last - span.first;
	/* What the interrupted program was doing has nothing to do with it. */
	for (uint32_t i = 0; party == &shown->waker && stretch.by_interrupt && i < visit->sample.chain.count; i++)
		if (words_at(visit->sample.chain, i) == CONTEXT_USER)
			visit->sample.chain.count = i;
	if (party == &shown->waker && stretch.by_interrupt)
		visit->sample.user_regs.abi = 0;
	TRY_ALLOC(stretch.state == STATE_RUNNING || hide_scheduler(visit, &stretch), err);
	worker->event_samples.items[party->event->index]++;
	visit->stretch = &stretch;
	enum sift_status status = worker_deliver_sample(worker, visit, err);
	visit->stretch = NULL;
	return status;
}

static enum sift_status show_span(struct worker *worker, const struct shown_stretch *shown, struct range span,
				  struct visit *visit, struct sift_error *err)
{
	if (shown->waker.event)
		TRY(show_party(worker, shown, &shown->waker, span, visit, err));
	return show_party(worker, shown, &shown->own, span, visit, err);
}

static const struct ranges *times_of(const struct filter *filter)
{
	static const struct ranges none;
	return filter ? filter_times(filter) : &none;
}

/* --time takes the parts of a stretch that lie within its ranges. */
static enum sift_status show_stretch(struct worker *worker, const struct item *item, struct visit *visit,
				     struct sift_error *err)
{
	const struct shown_stretch *shown = item->detail;
	const struct ranges *times = times_of(worker->filter);
	uint64_t start = shown->end - shown->length;
	if (!times->count || shown->end == NO_TIME)
		return show_span(worker, shown, (struct range){ start, shown->end }, visit, err);
	vec_each(range, times) {
		struct range part = { MAX(start, range->first), MIN(shown->end, range->last) };
		if (part.first < part.last)
			TRY(show_span(worker, shown, part, visit, err));
	}
	return SIFT_OK;
}

static bool keep_party(struct arena *arena, const struct event *event, const struct live_thread *thread,
		       struct stack_source stack, struct party *party)
{
	*party = (struct party){ event, thread->task, thread->process->space, stack };
	party->stack.record.chunk = NULL;
	return !stack.event || (party->stack.record.data = arena_copy(arena, stack.record.data, stack.record.size));
}

enum sift_status add_stretch_item(struct batches *batches, const struct wall_clock_events *events,
				  const struct stretch_request *request, struct sift_error *err)
{
	struct item *item;
	size_t size = (size_t)request->stack.record.size + request->wake_up.record.size;
	TRY(batches_add_made_item(batches, show_stretch, MAX(MIN(size, (size_t)MOST_WEIGHT), size / 4), 2, &item, err));
	struct arena *arena = &batches->open->arena;
	struct shown_stretch *shown = arena_new(arena, struct shown_stretch);
	TRY_ALLOC(item->detail = shown, err);
	*shown = (struct shown_stretch){ request->stretch, request->length, request->end, request->cpu,
					 request->in_kernel };
	shown->stretch.task = request->thread->task;
	TRY_ALLOC(keep_party(arena, events->stretches, request->thread, request->stack, &shown->own) &&
			  (!request->waker ||
			   keep_party(arena, events->wake_ups, request->waker, request->wake_up, &shown->waker)),
		  err);
	return SIFT_OK;
}
