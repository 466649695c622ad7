#include "analysis/thread_counts.h"

#include "file/sample.h"

static uint64_t key_of(struct counted_thread thread)
{
	return (uint64_t)(uint32_t)thread.pid << 32 | (uint32_t)thread.tid;
}

/* The record of a group's member lists the whole group. */
static uint64_t own_value(const struct counter_reads *reads, const struct events *events, const struct event *event)
{
	for (uint32_t i = 1; i < reads->count && reads->format & READ_ID; i++)
		if (events_find(events, counter_read_at(reads, i).id) == event)
			return counter_read_at(reads, i).value;
	return counter_read_at(reads, 0).value;
}

bool thread_counts_add(struct thread_counts *counts, const struct events *events, const struct event *event,
		       const struct record *record)
{
	if (record->type != RECORD_READ)
		return true;
	struct cursor in = record_body(record);
	struct counted_thread thread;
	thread.pid = cursor_s32(&in);
	thread.tid = cursor_s32(&in);
	struct counter_reads reads;
	counter_reads_parse(&in, event->attr.read_format, &reads);
	if (cursor_overran(&in) || !reads.count)
		return true;

	union table_value *of_thread = table_put(&counts->known_threads, key_of(thread), 0);
	union table_value *of_event = table_put(&counts->known_events, event->index, 0);
	union table_value *sum = table_put(&counts->sums, key_of(thread), event->index);
	if (!of_thread || !of_event || !sum)
		return false;
	sum->number += own_value(&reads, events, event);
	return (of_thread->number++ || vec_append(&counts->threads, thread)) &&
	       (of_event->number++ || vec_append(&counts->events, event));
}

uint64_t thread_count(const struct thread_counts *counts, struct counted_thread thread, const struct event *event)
{
	return table_get(&counts->sums, key_of(thread), event->index).number;
}

void thread_counts_free(struct thread_counts *counts)
{
	vec_free(&counts->threads);
	vec_free(&counts->events);
	table_free(&counts->known_threads);
	table_free(&counts->known_events);
	table_free(&counts->sums);
}
