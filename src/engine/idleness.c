#include "engine/idleness.h"

#include "file/off_cpu.h"

enum { SHORTEST_LIFE = NS_PER_SECOND / 5 };

struct sampling {
	uint64_t worth;	 /* the CPU time of a sample; 0 if the recording cannot tell how busy a thread was */
	bool from_birth; /* else threads may have lived for long before it began */
	bool user_only;
};

struct activity {
	const struct thread *thread;
	uint64_t samples, start, end;
};

static struct sampling sampling_of(const struct recording *recording)
{
	struct sampling sampling = { 0 };
	vec_each(listed, &recording->events.list) {
		const struct event *event = *listed;
		const struct attr *attr = &event->attr;
		if (event_is_dummy(event))
			continue;
		sampling.from_birth = attr_has(attr, ATTR_ENABLE_ON_EXEC);
		bool of_whole_cpus = !sampling.from_birth && attr->sample_type & SAMPLE_CPU;
		if (role_of_event(recording, event) != ROLE_CPU || of_whole_cpus || !(attr->sample_type & SAMPLE_TIME))
			return (struct sampling){ 0 };
		sampling.worth = MAX(sampling.worth, cpu_time_of_sample(attr, attr->sample_period));
		sampling.user_only |= attr_has(attr, ATTR_EXCLUDE_KERNEL);
	}
	return sampling;
}

typedef VEC(struct activity) activities;

static bool add_activity(activities *list, struct table *by_tid, const struct thread_state *state)
{
	if (!state || !state->samples || !state->task || state->tid <= 0)
		return true;
	union table_value *place = table_put(by_tid, (uint32_t)state->tid, 0);
	if (!place || (!place->number && !vec_append(list, (struct activity){ state->task->thread, 0, UINT64_MAX })))
		return false;
	place->number = place->number ?: list->count;
	struct activity *activity = &list->items[place->number - 1];
	activity->samples += state->samples;
	activity->start = MIN(activity->start, state->first_time);
	activity->end = MAX(activity->end, state->last_time);
	return true;
}

static uint64_t life_of(const struct activity *activity, bool from_birth)
{
	const struct thread *thread = activity->thread;
	uint64_t start = from_birth && thread->born ? MIN(thread->born, activity->start) : activity->start;
	uint64_t end = from_birth && thread->ended != NO_TIME ? MAX(thread->ended, activity->end) : activity->end;
	return end - MIN(start, end);
}

/* Each thread counts by its samples, so that an idle pool beside a busy thread is no cause for a note. */
bool note_idleness(const struct recording *recording, const struct worker *workers, uint32_t count)
{
	struct sampling sampling = sampling_of(recording);
	AUTO_VEC activities list = { 0 };
	AUTO(table_free) struct table by_tid = { 0 };
	for (const struct worker *worker = workers; sampling.worth && worker < workers + count; worker++)
		for (size_t i = 0; i < worker->threads.by_tid.capacity; i++)
			if (!add_activity(&list, &by_tid, worker->threads.by_tid.slots[i].value.pointer))
				return false;
	double samples = 0, busy_samples = 0;
	vec_each(activity, &list) {
		uint64_t life = life_of(activity, sampling.from_birth);
		double ran = (double)activity->samples * (double)sampling.worth;
		samples += (double)activity->samples;
		busy_samples += (double)activity->samples * (life < SHORTEST_LIFE ? 1 : MIN(ran / (double)life, 1));
	}
	if (2 * busy_samples < samples)
		notes_add(
			recording->notes, NOTE_WARNING,
			"%s: its threads ran%s for only %.0f%% of their lives, and this profile is of that time alone; "
			"record with --off-cpu to see where they waited",
			recording->path, sampling.user_only ? " user code" : "", 100 * busy_samples / samples);
	return true;
}
