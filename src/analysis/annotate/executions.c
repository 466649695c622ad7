#include "analysis/annotate/executions.h"

#include "arch/instruction_size.h"
#include "auxtrace/flow/passage.h"

struct counted_run {
	uint64_t count;
	uint16_t flags, instructions;
	const struct frame *frames[];
};

struct run_counter {
	const struct event *event;
	struct table runs; /* by the first frame, and the run's length and ending */
	struct arena arena;
	char cache_line_gap[CACHE_LINE];
};

/* NULL when memory runs out. */
static struct counted_run *list_instructions(struct run_counter *counter, const struct visit *visit,
					     const struct flow_run *run)
{
	struct counted_run *counted =
		arena_zeroed(&counter->arena, sizeof *counted + run->instructions * sizeof(const struct frame *), 1);
	if (!counted)
		return NULL;
	*counted = (struct counted_run){ 0, run->flags, run->instructions };
	uint64_t ip = run->start;
	for (uint32_t i = 0; i < run->instructions; i++) {
		if (!(counted->frames[i] = visit_frame_any_mode(visit, ip)))
			return NULL;
		ip += MAX(instruction_size(run->set, visit_code(visit, ip)), 1);
	}
	return counted;
}

static bool count_run(struct run_counter *counter, const struct visit *visit, const struct flow_run *run)
{
	const struct frame *start = visit_frame_any_mode(visit, run->start);
	uint64_t shape = (uint64_t)run->set << 32 | (uint64_t)run->flags << 16 | run->instructions;
	struct counted_run *counted = table_get(&counter->runs, (uintptr_t)start, shape).pointer;
	if (UNLIKELY(!counted)) {
		union table_value *place = start ? table_put(&counter->runs, (uintptr_t)start, shape) : NULL;
		if (!place || !(counted = place->pointer = list_instructions(counter, visit, run)))
			return false;
	}
	counted->count++;
	return true;
}

static enum sift_status count_passage(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct run_counter *counter = state;
	const struct flow_passage *passage = passage_of(&visit->sample);
	if (!passage || visit->filtered & FILTERED_THREAD)
		return SIFT_OK;
	counter->event = visit->event;
	for (const struct flow_run *run = passage->runs; run < passage->runs + passage->count; run++)
		TRY_ALLOC(!run->instructions || count_run(counter, visit, run), err);
	return SIFT_OK;
}

static bool add_hits(struct hit_counter *hits, const struct event *event, const struct counted_run *run)
{
	if (!vec_extend_to(&hits->events, (size_t)event->index + 1))
		return false;
	for (uint32_t i = 0; i < run->instructions; i++) {
		struct hit_count hit = { run->frames[i], event, .total = { run->count, run->count } };
		event_total_add(&hits->events.items[event->index].total, hit.total);
		if (i + 1 == run->instructions && run->flags & TRACED_CONDITIONAL)
			*(run->flags & TRACED_BRANCH ? &hit.outcomes.taken : &hit.outcomes.not_taken) = run->count;
		if (hit.frame->symbol && !hit.frame->filtered && !vec_append(&hits->list, hit))
			return false;
	}
	return true;
}

static bool merge_runs(struct hits *hits, const struct run_counter *counter)
{
	AUTO(hit_counter_free) struct hit_counter spread = { 0 };
	for (size_t i = 0; i < counter->runs.capacity; i++) {
		const struct counted_run *run = counter->runs.slots[i].value.pointer;
		if (run && !add_hits(&spread, counter->event, run))
			return false;
	}
	return hits_merge(hits, &spread);
}

enum sift_status hits_collect_executions(struct hits *hits, struct session *session, struct sift_error *err)
{
	AUTO_VEC VEC(struct run_counter) counters = { 0 };
	TRY_ALLOC(vec_extend_to(&counters, session_jobs(session)), err);
	struct consumer consumer = { counters.items, sizeof *counters.items, .sample = count_passage,
				     .any_order = true };
	enum sift_status status = session_run(session, &consumer, err);
	vec_each(counter, &counters) {
		if (status == SIFT_OK && !merge_runs(hits, counter))
			status = no_memory(err);
		table_free(&counter->runs);
		arena_free(&counter->arena);
	}
	return status;
}
