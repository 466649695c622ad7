#include "export/tracks.h"

enum { UNTIMED_INTERVAL = 1000000 };

static int compare_ticks(const void *first, const void *second)
{
	const struct tick *a = first, *b = second;
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->stack != b->stack ? COMPARE(a->stack, b->stack) : COMPARE(a->period, b->period);
}

static bool find_tracks(struct tracks *tracks, const struct collapsed *collapsed, uint32_t *track_of_stack)
{
	AUTO(interner_free) struct interner keys = { 0 };
	for (uint32_t id = 0; id < collapsed_stack_count(collapsed); id++) {
		const struct collapsed_stack *stack = collapsed_stack_at(collapsed, id);
		const struct collapsed_thread *thread = collapsed_thread_at(collapsed, stack->thread);
		struct track_key key = { thread->input, stack->event, thread->pid, thread->tid };
		uint32_t track = track_of_stack[id] = intern(&keys, &key, sizeof key);
		if (track == INTERN_FAILED ||
		    (track == tracks->list.count && !vec_append(&tracks->list, (struct track){ key })))
			return false;
		tracks->several_events |= stack->event != collapsed_stack_at(collapsed, 0)->event;
	}
	return true;
}

static bool add_tick(struct track *track, const struct collapsed *collapsed, const struct collapsed_moment *moment)
{
	uint64_t time = moment->time == NO_TIME ? track->ticks.count * UNTIMED_INTERVAL
						: moment->time - collapsed->inputs.items[track->key.input].start;
	track->name = collapsed_thread_at(collapsed, collapsed_stack_at(collapsed, moment->stack)->thread)->comm;
	return vec_append(&track->ticks, (struct tick){ time, moment->period, moment->stack });
}

/* A process is named after its main thread, or else after the first that was sampled. */
static bool name_processes(struct tracks *tracks)
{
	AUTO(table_free) struct table names = { 0 };
	vec_each(track, &tracks->list) {
		union table_value *name = table_put(&names, track->key.input, (uint32_t)track->key.pid);
		if (!name)
			return false;
		if (!name->pointer || track->key.pid == track->key.tid)
			name->pointer = (void *)track->name;
	}
	vec_each(track, &tracks->list)
		track->process_name = table_get(&names, track->key.input, (uint32_t)track->key.pid).pointer;
	return true;
}

bool tracks_make(struct tracks *tracks, const struct collapsed *collapsed)
{
	AUTO_FREE uint32_t *track_of_stack =
		calloc((size_t)collapsed_stack_count(collapsed) + 1, sizeof *track_of_stack);
	if (!track_of_stack || !find_tracks(tracks, collapsed, track_of_stack))
		return false;
	vec_each(moment, &collapsed->moments)
		if (!add_tick(&tracks->list.items[track_of_stack[moment->stack]], collapsed, moment))
			return false;
	vec_each(track, &tracks->list)
		vec_sort(&track->ticks, compare_ticks);
	return name_processes(tracks);
}

void tracks_free(struct tracks *tracks)
{
	vec_each(track, &tracks->list)
		vec_free(&track->ticks);
	vec_free(&tracks->list);
}

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t tracks_usual_interval(const struct tracks *tracks)
{
	uint64_t gaps[255];
	const struct track *busiest = NULL;
	vec_each(track, &tracks->list)
		if (track->ticks.count > (busiest ? busiest->ticks.count : 1))
			busiest = track;
	if (!busiest)
		return UNTIMED_INTERVAL;
	for (size_t i = 0; i < COUNT_OF(gaps); i++) {
		const struct tick *tick = &busiest->ticks.items[i * (busiest->ticks.count - 1) / COUNT_OF(gaps)];
		gaps[i] = tick[1].time - tick[0].time;
	}
	qsort(gaps, COUNT_OF(gaps), sizeof *gaps, compare_gaps);
	return MAX(gaps[COUNT_OF(gaps) / 2], 1);
}
