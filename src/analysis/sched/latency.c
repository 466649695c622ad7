#include "analysis/sched/latency.h"

#include <inttypes.h>

static size_t bucket_of(uint64_t delay, bool linear)
{
	uint64_t microseconds = delay / 1000;
	uint64_t doublings = microseconds ? 64 - (uint64_t)__builtin_clzll(microseconds) : 0;
	return (size_t)MIN(linear ? delay / LINEAR_BUCKET_NS : doublings, LATENCY_BUCKETS - 1);
}

static void count_delay(struct latencies *latencies, const struct sched_thread *thread, uint64_t end)
{
	struct latency_row *row = &latencies->rows.items[thread->index];
	uint64_t delay = thread->wait.delay;
	row->thread = thread;
	row->threads = 1;
	if (delay == UNKNOWN_TIME) {
		latencies->unknown++;
		return;
	}
	row->count++;
	row->total_delay += delay;
	if (delay > row->max_delay) {
		row->max_delay = delay;
		row->max_end = end;
	}
	latencies->buckets[bucket_of(delay, latencies->options->linear)]++;
}

static enum sift_status count_step(void *context, const struct sched_step *step, struct sift_error *err)
{
	struct latencies *latencies = context;
	const struct latency_options *options = latencies->options;
	const struct sched_event *event = step->event;
	if (event->time < options->window.first || event->time > options->window.last ||
	    (options->cpus.count && !ranges_hold(&options->cpus, (uint64_t)event->cpu)))
		return SIFT_OK;
	TRY_ALLOC(vec_extend_to(&latencies->rows, latencies->tracker.threads.count), err);
	if (event->kind == SCHED_RUNTIME)
		latencies->rows.items[step->subject->index].runtime += event->amount;
	else if (event->kind == SCHED_SWITCH && step->next->id)
		count_delay(latencies, step->next, event->time);
	return SIFT_OK;
}

static int compare_names(const void *left, const void *right)
{
	const struct latency_row *a = left, *b = right;
	return strcmp(a->thread->name, b->thread->name);
}

static void join_rows(struct latency_row *sum, const struct latency_row *row)
{
	sum->thread = row->thread->index < sum->thread->index ? row->thread : sum->thread;
	sum->threads += row->threads;
	sum->runtime += row->runtime;
	sum->count += row->count;
	sum->total_delay += row->total_delay;
	if (row->max_delay > sum->max_delay || (row->max_delay == sum->max_delay && row->max_end < sum->max_end)) {
		sum->max_delay = row->max_delay;
		sum->max_end = row->max_end;
	}
}

static uint64_t value_of(const struct latency_row *row, enum latency_key key)
{
	const uint64_t values[] = { average_delay(row), row->max_delay, row->count, row->runtime,
				    (uint32_t)row->thread->tid };
	return values[key];
}

/* The greatest first, by every key. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct latency_options *options = context;
	const struct latency_row *a = right, *b = left;
	int order = 0;
	for (size_t i = 0; i < options->key_count && !order; i++)
		order = COMPARE(value_of(a, options->keys[i]), value_of(b, options->keys[i]));
	if (!order && !options->per_thread)
		order = compare_names(a, b);
	return order ?: COMPARE(a->thread->tid, b->thread->tid) ?: COMPARE(a->thread->index, b->thread->index);
}

static void arrange_rows(struct latencies *latencies)
{
	size_t kept = 0;
	vec_each(row, &latencies->rows) {
		if (!row->threads)
			continue;
		latencies->runtime += row->runtime;
		latencies->count += row->count;
		latencies->rows.items[kept++] = *row;
	}
	latencies->rows.count = kept;
	if (!latencies->options->per_thread)
		vec_sort_and_join(&latencies->rows, compare_names, join_rows);
	if (kept)
		qsort_r(latencies->rows.items, latencies->rows.count, sizeof *latencies->rows.items, compare_rows,
			(void *)latencies->options);
}

enum sift_status latencies_collect(struct latencies *latencies, const struct sched_source *source,
				   struct sift_error *err)
{
	TRY(sched_track(&latencies->tracker, source, count_step, latencies, err));
	arrange_rows(latencies);
	if (latencies->unknown)
		notes_add(source->recording->notes, NOTE_WARNING,
			  "%s: %" PRIu64 " of %" PRIu64 " delays have no known start and are left out",
			  source->recording->path, latencies->unknown, latencies->unknown + latencies->count);
	return SIFT_OK;
}

void latencies_free(struct latencies *latencies)
{
	sched_tracker_free(&latencies->tracker);
	vec_free(&latencies->rows);
}
