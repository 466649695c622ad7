#include "export/html/marks.h"

/* At about 25 and 20 bytes each. */
static const uint32_t most_marks[MARK_KINDS] = { 100000, 300000 };

/* As in page/marks.js. */
enum { MARK_SAMPLED = 1, MARK_BY_INTERRUPT = 2 };

struct mark {
	uint64_t start, period;
	const char *waker; /* its name, or NULL */
	int32_t waker_tid, cpu;
	uint32_t stack;
	uint32_t event, thread, node; /* of the stack, once they are known */
	uint8_t flags;
};

static bool all_fit(const struct marks *marks, enum mark_kind kind)
{
	return atomic_load_explicit(&marks->seen[kind], memory_order_relaxed) <= most_marks[kind];
}

static struct mark mark_of(const struct counted_sample *sample)
{
	const struct visit *visit = sample->visit;
	const struct stretch *stretch = visit->stretch;
	struct mark mark = { sample->start, visit->sample.period, .cpu = cpu_taken_by(visit), .stack = sample->stack };
	if (visit->event->wall_clock != EVENT_OF_STRETCHES)
		return mark;
	mark.flags = (stretch->sampled ? MARK_SAMPLED : 0) | (stretch->by_interrupt ? MARK_BY_INTERRUPT : 0);
	if (stretch->waker && stretch->state == STATE_BLOCKED) {
		mark.waker = stretch->waker->comm;
		mark.waker_tid = stretch->waker->tid;
	}
	return mark;
}

enum sift_status mark_counter_add(struct mark_counter *counter, struct marks *marks,
				  const struct counted_sample *sample, struct sift_error *err)
{
	const struct visit *visit = sample->visit;
	enum mark_kind kind = visit->stretch ? MARKS_OF_STRETCHES : MARKS_OF_SAMPLES;
	if (visit->sample.time == NO_TIME)
		return SIFT_OK;
	if (all_fit(marks, kind)) {
		atomic_fetch_add_explicit(&marks->seen[kind], 1, memory_order_relaxed);
		TRY_ALLOC(vec_append(&counter->lists[kind], mark_of(sample)), err);
	}
	return cpu_counter_add(&counter->by_cpu, sample, err);
}

void mark_counter_settle(struct mark_counter *counter, const uint32_t *stacks)
{
	for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++)
		vec_each(mark, &counter->lists[kind])
			mark->stack = stacks[mark->stack];
	cpu_counter_settle(&counter->by_cpu, stacks);
}

void mark_counter_free(struct mark_counter *counter)
{
	for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++)
		vec_free(&counter->lists[kind]);
	cpu_counter_free(&counter->by_cpu);
}

static bool take_marks(mark_list *list, const mark_list *more, struct page_texts *texts)
{
	vec_each(mark, more) {
		if (!vec_append(list, *mark))
			return false;
		vec_last(list).waker = mark->waker ? page_keep(texts, mark->waker) : NULL;
	}
	return true;
}

enum sift_status marks_merge(struct marks *marks, const struct mark_counter *counter, struct page_texts *texts,
			     struct sift_error *err)
{
	for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++) {
		if (all_fit(marks, kind))
			TRY_ALLOC(take_marks(&marks->lists[kind], &counter->lists[kind], texts), err);
		else
			vec_free(&marks->lists[kind]);
	}
	return cpu_sums_merge(&marks->by_cpu, &counter->by_cpu, err);
}

/* By all that is written, so that the order does not depend on the workers. */
static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->start, b->start);
	order = order ?: COMPARE(a->period, b->period) ?: COMPARE(a->node, b->node) ?: COMPARE(a->cpu, b->cpu);
	return order ?: COMPARE(a->flags, b->flags) ?: COMPARE(a->waker_tid, b->waker_tid) ?: strcmp(a->waker ?: "", b->waker ?: "");
}

static void place_marks(mark_list *list, const struct collapsed *collapsed, const struct call_nodes *tree)
{
	vec_each(mark, list) {
		const struct collapsed_stack *stack = collapsed_stack_at(collapsed, mark->stack);
		mark->event = stack->event;
		mark->thread = stack->thread;
		mark->node = tree->ends.items[mark->stack];
		mark->start -= page_time_origin(
			&collapsed->inputs.items[collapsed_thread_at(collapsed, stack->thread)->input]);
	}
	vec_sort(list, compare_marks);
}

enum sift_status marks_finish(struct marks *marks, const struct collapsed *collapsed, struct profile_extent profile,
			      const struct call_nodes *tree, struct sift_error *err)
{
	for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++)
		place_marks(&marks->lists[kind], collapsed, tree);
	if (all_fit(marks, MARKS_OF_SAMPLES) && all_fit(marks, MARKS_OF_STRETCHES))
		return SIFT_OK;
	return cpu_sums_finish(&marks->by_cpu, collapsed, profile, tree, err);
}

/* The marks of one event. */
struct mark_run {
	const struct mark *items;
	size_t count;
	bool of_stretches;
};

static struct mark_run run_of(const struct marks *marks, uint32_t event)
{
	struct mark_run run = { 0 };
	for (enum mark_kind kind = 0; kind < MARK_KINDS && !run.count; kind++) {
		run.of_stretches = kind == MARKS_OF_STRETCHES;
		vec_each(mark, &marks->lists[kind])
			if (mark->event == event && !run.count++)
				run.items = mark;
	}
	return run;
}

static int64_t gap_before(struct mark_run run, size_t i)
{
	uint64_t last_end = i ? run.items[i - 1].start + (run.of_stretches ? run.items[i - 1].period : 0) : 0;
	return (int64_t)(run.items[i].start - last_end);
}

static bool write_wakers(struct json *json, struct mark_run run)
{
	AUTO(table_free) struct table numbers = { 0 };
	json_open_array(json, "wakers");
	for (const struct mark *mark = run.items; mark < run.items + run.count; mark++) {
		if (!mark->waker)
			continue;
		union table_value *number = table_put(&numbers, (uintptr_t)mark->waker, (uint32_t)mark->waker_tid);
		if (!number)
			return false;
		if (number->number)
			continue;
		number->number = numbers.count;
		json_open_object(json, NULL);
		json_text(json, "name", mark->waker);
		json_signed(json, "tid", mark->waker_tid);
		json_close_object(json);
	}
	json_close_array(json);
	JSON_COLUMN(
		json, "waker", numbers.count ? run.count : 0,
		json_unsigned(
			json, NULL,
			table_get(&numbers, (uintptr_t)run.items[i].waker, (uint32_t)run.items[i].waker_tid).number));
	return true;
}

static bool write_run(struct json *json, struct mark_run run)
{
	const struct mark *marks = run.items;
	bool uniform = true, has_cpus = false;
	for (size_t i = 0; i < run.count; i++) {
		uniform &= marks[i].period == marks->period;
		has_cpus |= marks[i].cpu >= 0;
	}
	json_open_object(json, "marks");
	json_bool(json, "stretches", run.of_stretches);
	JSON_COLUMN(json, "thread", run.count,
		    json_unsigned(json, NULL, marks[i].thread - (i ? marks[i - 1].thread : 0)));
	JSON_COLUMN(json, "gap", run.count, json_signed(json, NULL, gap_before(run, i)));
	JSON_COLUMN(json, "period", uniform ? 1 : run.count, json_unsigned(json, NULL, marks[i].period));
	JSON_COLUMN(json, "node", run.count, json_unsigned(json, NULL, marks[i].node));
	JSON_COLUMN(json, "cpu", has_cpus ? run.count : 0, json_signed(json, NULL, marks[i].cpu));
	JSON_COLUMN(json, "flags", run.of_stretches ? run.count : 0, json_unsigned(json, NULL, marks[i].flags));
	if (!write_wakers(json, run))
		return false;
	json_close_object(json);
	return true;
}

bool marks_write(struct json *json, const struct marks *marks, uint32_t event)
{
	struct mark_run run = run_of(marks, event);
	if (run.count)
		return write_run(json, run);
	cpu_sums_write(json, &marks->by_cpu, event);
	return true;
}

void marks_free(struct marks *marks)
{
	for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++)
		vec_free(&marks->lists[kind]);
	cpu_sums_free(&marks->by_cpu);
}
