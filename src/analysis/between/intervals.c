#include "analysis/between/intervals.h"

#include "analysis/thread_lane.h"
#include "tracepoint/tracepoints.h"

/* The kernel follows only so many returns of a user thread at once, so deeper calls have no end. */
enum { MOST_USER_RETURNS = 64 };
/* More open starts than this are no recursion. */
enum { MOST_NESTED = 4096 };

struct open_starts {
	struct out marks;
	VEC(size_t) offsets;
	uint64_t era; /* of them all */
};

struct describer {
	const struct interval_options *options;
	const struct tracepoint *tracepoint; /* of the start, or NULL */
	struct out text, scratch;
} __attribute__((aligned(CACHE_LINE)));

static void write_mark(struct out *marks, const struct visit *visit, struct mark mark, struct stack stack,
		       const char *text)
{
	size_t length = strlen(text), begin = step_begin(marks);
	mark.depth = stack.count;
	mark.size =
		(uint32_t)round_up(sizeof mark + stack.count * sizeof *stack.entries + length + 1, sizeof(uint64_t));
	out_bytes(marks, &mark, sizeof mark);
	out_bytes(marks, stack.entries, stack.count * sizeof *stack.entries);
	out_bytes(marks, text, length);
	step_end(marks, begin, visit);
}

static enum sift_status describe_sample(void *state, const struct visit *visit, struct out *marks,
					struct sift_error *err)
{
	struct describer *describer = state;
	const struct interval_options *options = describer->options;
	const struct sample *sample = &visit->sample;
	struct mark mark = { sample->time,
			     visit->task,
			     .cpu = sample->cpu,
			     .starts = visit->event == options->start,
			     .ends = visit->event == options->end,
			     .in_user_code = sample->mode == MODE_USER };
	if (!mark.starts && !mark.ends) {
		step_skip(marks, visit);
		return SIFT_OK;
	}
	mark.chosen = !visit->filtered && (!options->filter || filter_admits_sample(options->filter, sample));
	struct stack stack = { 0 };
	struct stack_entry only = { visit->frame, sample->ip };
	describer->text.size = 0;
	if (mark.starts && mark.chosen && options->slowest) {
		if (sample->chain.count || sample->stack.size)
			TRY(visit_stack(visit, &stack, err));
		else
			stack = (struct stack){ &only, 1 };
		if (describer->tracepoint)
			print_tracepoint(&describer->text, describer->tracepoint, visit, &describer->scratch);
	}
	write_mark(marks, visit, mark, stack, out_string(&describer->text));
	TRY_ALLOC(!describer->text.failure, err);
	return SIFT_OK;
}

static enum sift_status describe_record(void *state, const struct visit *visit, struct out *marks,
					struct sift_error *err)
{
	(void)state, (void)err;
	if (changes_owner_of_tid(visit))
		write_mark(marks, visit, (struct mark){ .task = visit->task, .ends_thread = true }, (struct stack){ 0 },
			   "");
	else
		step_skip(marks, visit);
	return SIFT_OK;
}

/* It lasts until the thread's next start. */
static const struct mark *pop_start(struct open_starts *open)
{
	open->marks.size = open->offsets.items[--open->offsets.count];
	return (const struct mark *)(open->marks.data + open->marks.size);
}

static void give_up(struct open_starts *open, uint64_t *count)
{
	while (open->offsets.count)
		*count += pop_start(open)->chosen;
}

static void catch_up_with_losses(struct intervals *intervals, struct open_starts *open)
{
	if (open->era != intervals->hindsight.era)
		give_up(open, &intervals->interrupted);
	open->era = intervals->hindsight.era;
}

static void free_starts(struct open_starts *open)
{
	if (!open)
		return;
	out_free(&open->marks);
	vec_free(&open->offsets);
	free(open);
}

static void end_thread(struct intervals *intervals, union table_value *thread)
{
	if (!thread->pointer)
		return;
	catch_up_with_losses(intervals, thread->pointer);
	give_up(thread->pointer, &intervals->without_end);
	free_starts(TAKE(thread->pointer));
}

static int compare_slow(const void *left, const void *right)
{
	const struct slow_interval *a = left, *b = right;
	return COMPARE(b->duration, a->duration) ?: COMPARE(a->number, b->number);
}

static void keep_only_slowest(struct intervals *intervals)
{
	vec_sort(&intervals->slowest, compare_slow);
	while (intervals->slowest.count > intervals->options.slowest) {
		intervals->slow_enough = vec_last(&intervals->slowest).duration;
		free(intervals->slowest.items[--intervals->slowest.count].start);
	}
}

static bool count_interval(struct intervals *intervals, const struct mark *start, uint64_t duration)
{
	distribution_add(intervals->durations, duration);
	if (!intervals->options.slowest || duration < intervals->slow_enough)
		return true;
	struct slow_interval slow = { duration, intervals->durations->count, malloc(start->size) };
	if (!slow.start || !vec_append(&intervals->slowest, slow)) {
		free(slow.start);
		return false;
	}
	memcpy(slow.start, start, start->size);
	if (intervals->slowest.count / 2 >= intervals->options.slowest)
		keep_only_slowest(intervals);
	return true;
}

static bool take_end(struct intervals *intervals, struct open_starts *open, const struct mark *end)
{
	if (!open->offsets.count) {
		intervals->without_start += end->chosen && !end->starts;
		return true;
	}
	const struct mark *start = pop_start(open);
	bool known = hindsight_vouches(&intervals->hindsight, open->era, start->time, end->time);
	intervals->interrupted += start->chosen && !known;
	return !start->chosen || !known || count_interval(intervals, start, end->time - start->time);
}

static bool take_start(struct intervals *intervals, struct open_starts *open, const struct mark *start)
{
	if (!intervals->nested || open->offsets.count == MOST_NESTED)
		give_up(open, &intervals->without_end);
	if (intervals->of_return_probe && start->in_user_code && open->offsets.count >= MOST_USER_RETURNS) {
		intervals->without_end += start->chosen;
		return true;
	}
	size_t offset = open->marks.size;
	out_bytes(&open->marks, start, start->size);
	return !open->marks.failure && vec_append(&open->offsets, offset);
}

static bool take_mark(void *context, const void *bytes)
{
	struct intervals *intervals = context;
	const struct mark *mark = bytes;
	union table_value *thread = table_put(&intervals->threads, thread_lane(mark->task, mark->cpu), 0);
	if (!thread)
		return false;
	if (mark->ends_thread) {
		end_thread(intervals, thread);
		return true;
	}
	if (!thread->pointer && !(thread->pointer = calloc(1, sizeof(struct open_starts))))
		return false;
	if (mark->ends && !take_end(intervals, thread->pointer, mark))
		return false;
	catch_up_with_losses(intervals, thread->pointer);
	return !mark->starts || take_start(intervals, thread->pointer, mark);
}

/* Gives NULL for another kind of event. */
static enum sift_status find_format(struct tracepoints *tracepoints, const struct event *event,
				    const struct tracepoint **found, struct sift_error *err)
{
	*found = NULL;
	return event->attr.type == EVENT_TRACEPOINT && (event->attr.sample_type & SAMPLE_RAW)
		       ? tracepoints_find(tracepoints, event, found, err)
		       : SIFT_OK;
}

static bool is_return_probe(const struct event *event, const struct tracepoint *format)
{
	return ends_with(event->name, "__return") || strstr(event->name, "retprobe") ||
	       (format && trace_field_named(tracepoint_fields(format), "__probe_ret_ip"));
}

static enum sift_status pair_samples(struct intervals *intervals, struct tracepoints *tracepoints,
				     struct session *session, struct sift_error *err)
{
	const struct interval_options *options = &intervals->options;
	const struct tracepoint *start, *end;
	TRY(find_format(tracepoints, options->start, &start, err));
	TRY(find_format(tracepoints, options->end, &end, err));
	intervals->of_return_probe = is_return_probe(options->end, end);
	intervals->nested =
		options->start != options->end &&
		(options->nesting == NESTING_AS_FITS ? intervals->of_return_probe : options->nesting == NESTED);

	struct describer describers[MAX_JOBS];
	for (uint32_t i = 0; i < session_jobs(session); i++)
		describers[i] = (struct describer){ options, start };
	struct consumer consumer = { describers,      sizeof *describers,     describe_sample,
				     describe_record, .take = hindsight_take, .take_context = &intervals->hindsight };
	enum sift_status status = session_run(session, &consumer, err);
	for (uint32_t i = 0; i < session_jobs(session); i++) {
		out_free(&describers[i].text);
		out_free(&describers[i].scratch);
	}
	return status;
}

enum sift_status intervals_collect(struct intervals *intervals, const struct interval_options *options,
				   const struct recording *recording, struct session *session, struct sift_error *err)
{
	intervals->options = *options;
	intervals->hindsight = (struct hindsight){ take_mark, intervals };
	TRY_ALLOC(intervals->durations = calloc(1, sizeof *intervals->durations), err);
	struct tracepoints *tracepoints = tracepoints_new(recording);
	TRY_ALLOC(tracepoints, err);
	enum sift_status status = pair_samples(intervals, tracepoints, session, err);
	tracepoints_free(tracepoints);
	if (status == SIFT_OK)
		status = hindsight_finish(&intervals->hindsight, recording, err);
	for (size_t i = 0; i < intervals->threads.capacity; i++)
		end_thread(intervals, &intervals->threads.slots[i].value);
	keep_only_slowest(intervals);
	return status;
}

void intervals_free(struct intervals *intervals)
{
	vec_each(slow, &intervals->slowest)
		free(slow->start);
	vec_free(&intervals->slowest);
	table_free(&intervals->threads);
	hindsight_free(&intervals->hindsight);
	free(intervals->durations);
}
