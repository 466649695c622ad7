#include "analysis/time_slots.h"

#include "file/sample.h"

enum { LEAST_WORTH_TIDYING = 1 << 14 };

uint64_t time_slot_width(uint64_t duration)
{
	uint64_t width = 1;
	for (bool by_five = true; duration / width >= MOST_TIME_SLOTS; by_five = !by_five)
		width *= by_five ? 5 : 2;
	return width;
}

static uint64_t start_of_slot(uint64_t time, uint64_t width)
{
	return time == NO_TIME ? time : time - time % width;
}

static int compare_slots(const void *left, const void *right)
{
	const struct time_slot *a = left, *b = right;
	return COMPARE(a->stack, b->stack) ?: COMPARE(a->time, b->time);
}

static void add_slot(struct time_slot *sum, const struct time_slot *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
}

static void tidy(struct time_slots *slots, uint64_t width)
{
	slots->width = width;
	vec_each(slot, &slots->list)
		slot->time = start_of_slot(slot->time, width);
	vec_sort_and_join(&slots->list, compare_slots, add_slot);
	slots->tidy_count = slots->list.count;
	for (size_t i = 0; i < slots->list.count; i++)
		slots->latest.items[slots->list.items[i].stack] = i + 1;
}

bool time_slots_add(struct time_slots *slots, struct time_slot sample, uint64_t duration)
{
	if (UNLIKELY(duration / MOST_TIME_SLOTS >= slots->width ||
		     slots->list.count > 2 * slots->tidy_count + LEAST_WORTH_TIDYING))
		tidy(slots, time_slot_width(duration));
	if (!vec_extend_to(&slots->latest, (size_t)sample.stack + 1))
		return false;
	/* Samples come nearly in order of time, so most belong to the latest slot of their stack. */
	size_t *latest = &slots->latest.items[sample.stack];
	struct time_slot *slot = *latest ? &slots->list.items[*latest - 1] : NULL;
	if (slot && sample.time >= slot->time && sample.time - slot->time < slots->width) {
		add_slot(slot, &sample);
		return true;
	}
	sample.time = start_of_slot(sample.time, slots->width);
	if (!vec_append(&slots->list, sample))
		return false;
	*latest = slots->list.count;
	return true;
}

void time_slots_free(struct time_slots *slots)
{
	vec_free(&slots->list);
	vec_free(&slots->latest);
}
