#include "export/tracks.h"

enum { UNTIMED_INTERVAL = 1000000, TICKS_IN_MEMORY = 1 << 21 };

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

static enum sift_status count_moment(void *context, struct time_slot moment, struct sift_error *err)
{
	const struct tracks *tracks = context;
	struct track *track = &tracks->list.items[tracks->track_of_stack[moment.stack]];
	(void)err;
	track->name = collapsed_thread_at(tracks->collapsed,
					  collapsed_stack_at(tracks->collapsed, (uint32_t)moment.stack)->thread)
			      ->comm;
	track->sample_count++;
	return SIFT_OK;
}

static enum sift_status add_tick(void *context, struct time_slot moment, struct sift_error *err)
{
	const struct tracks *tracks = context;
	size_t index = tracks->track_of_stack[moment.stack];
	struct track *track = &tracks->list.items[index];
	if (index < tracks->first_loaded || index >= tracks->end_loaded)
		return SIFT_OK;
	uint64_t time = moment.time == NO_TIME ? track->ticks.count * UNTIMED_INTERVAL
					       : moment.time - tracks->collapsed->inputs.items[track->key.input].start;
	TRY_ALLOC(vec_reserve(&track->ticks, track->sample_count) &&
			  vec_append(&track->ticks, (struct tick){ time, moment.period, (uint32_t)moment.stack }),
		  err);
	return SIFT_OK;
}

enum sift_status tracks_load(struct tracks *tracks, size_t index, struct sift_error *err)
{
	struct track *list = tracks->list.items;
	if (index >= tracks->first_loaded && index < tracks->end_loaded)
		return SIFT_OK;
	for (size_t i = tracks->first_loaded; i < tracks->end_loaded; i++)
		vec_free(&list[i].ticks);
	tracks->first_loaded = tracks->end_loaded = index;
	for (size_t ticks = 0; tracks->end_loaded < tracks->list.count && ticks < TICKS_IN_MEMORY;)
		ticks += list[tracks->end_loaded++].sample_count;
	TRY(time_slots_each(&tracks->collapsed->slots, add_tick, tracks, err));
	for (size_t i = index; i < tracks->end_loaded; i++)
		vec_sort(&list[i].ticks, compare_ticks);
	return SIFT_OK;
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

void tracks_free(struct tracks *tracks)
{
	vec_each(track, &tracks->list)
		vec_free(&track->ticks);
	vec_free(&tracks->list);
	free(tracks->track_of_stack);
}

static enum sift_status find_usual_interval(struct tracks *tracks, struct sift_error *err)
{
	uint64_t gaps[255];
	const struct track *busiest = NULL;
	vec_each(track, &tracks->list)
		if (track->sample_count > (busiest ? busiest->sample_count : 1))
			busiest = track;
	tracks->usual_interval = UNTIMED_INTERVAL;
	if (!busiest)
		return SIFT_OK;
	TRY(tracks_load(tracks, (size_t)(busiest - tracks->list.items), err));
	for (size_t i = 0; i < COUNT_OF(gaps); i++) {
		const struct tick *tick = &busiest->ticks.items[i * (busiest->ticks.count - 1) / COUNT_OF(gaps)];
		gaps[i] = tick[1].time - tick[0].time;
	}
	qsort(gaps, COUNT_OF(gaps), sizeof *gaps, compare_u64);
	tracks->usual_interval = MAX(gaps[COUNT_OF(gaps) / 2], 1);
	return SIFT_OK;
}

enum sift_status tracks_make(struct tracks *tracks, const struct collapsed *collapsed, struct sift_error *err)
{
	tracks->collapsed = collapsed;
	tracks->track_of_stack = calloc((size_t)collapsed_stack_count(collapsed) + 1, sizeof *tracks->track_of_stack);
	TRY_ALLOC(tracks->track_of_stack && find_tracks(tracks, collapsed, tracks->track_of_stack), err);
	TRY(time_slots_each(&collapsed->slots, count_moment, tracks, err));
	TRY_ALLOC(name_processes(tracks), err);
	return find_usual_interval(tracks, err);
}
