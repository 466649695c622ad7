#include "analysis/stacks/time_slots.h"

#include "base/io.h"
#include "file/sample.h"

#define LIST_SIZE (MOST_SLOTS_IN_MEMORY * sizeof(struct time_slot))

uint64_t time_slot_width(uint64_t duration)
{
	uint64_t width = 1;
	for (bool by_five = true; duration / width >= MOST_TIME_SLOTS; by_five = !by_five)
		width *= by_five ? 5 : 2;
	return width;
}

static enum sift_status spill(struct time_slots *slots, struct sift_error *err)
{
	if (!slots->spilled_lists)
		slots->fd = open_scratch_file();
	slots->spilled_lists++;
	if (slots->fd < 0 || !write_fully(slots->fd, slots->list.items, LIST_SIZE))
		return fail_scratch(err, "for the samples' times");
	slots->list.count = slots->latest.count = 0;
	return SIFT_OK;
}

enum sift_status time_slots_put(struct time_slots *slots, struct time_slot slot, struct sift_error *err)
{
	if (UNLIKELY(slots->list.count == MOST_SLOTS_IN_MEMORY))
		TRY(spill(slots, err));
	TRY_ALLOC(vec_append(&slots->list, slot), err);
	return SIFT_OK;
}

enum sift_status time_slots_count(struct time_slots *slots, struct time_slot sample, uint64_t duration,
				  struct sift_error *err)
{
	if (UNLIKELY(duration / MOST_TIME_SLOTS >= slots->width)) {
		slots->width = time_slot_width(duration);
		slots->latest.count = 0;
	}
	/* Samples come nearly in order of time, so only the latest slot of the stack is worth a look. */
	uint32_t latest = sample.stack < slots->latest.count ? slots->latest.items[sample.stack] : 0;
	struct time_slot *slot = latest ? &slots->list.items[latest - 1] : NULL;
	if (slot && sample.time >= slot->time && sample.time - slot->time < slots->width) {
		slot->samples += sample.samples;
		slot->period += sample.period;
		return SIFT_OK;
	}
	sample.time -= sample.time == NO_TIME ? 0 : sample.time % slots->width;
	TRY(time_slots_put(slots, sample, err));
	TRY_ALLOC(vec_extend_to(&slots->latest, (size_t)sample.stack + 1), err);
	slots->latest.items[sample.stack] = (uint32_t)slots->list.count;
	return SIFT_OK;
}

enum sift_status time_slots_each(const struct time_slots *slots, slot_callback *take, void *context,
				 struct sift_error *err)
{
	AUTO_FREE struct time_slot *list = slots->spilled_lists ? malloc(LIST_SIZE) : NULL;
	for (uint64_t number = 0; number < slots->spilled_lists; number++) {
		TRY_ALLOC(list, err);
		if (read_fully_at(slots->fd, list, LIST_SIZE, number * LIST_SIZE) != (int64_t)LIST_SIZE)
			return fail(err, SIFT_IO, "cannot read the samples' times back from a temporary file: %m");
		for (size_t i = 0; i < MOST_SLOTS_IN_MEMORY; i++)
			TRY(take(context, list[i], err));
	}
	vec_each(slot, &slots->list)
		TRY(take(context, *slot, err));
	return SIFT_OK;
}

void time_slots_free(struct time_slots *slots)
{
	if (slots->spilled_lists)
		close_pointee(&slots->fd);
	vec_free(&slots->list);
	vec_free(&slots->latest);
	*slots = (struct time_slots){ 0 };
}

enum sift_status time_slots_spread(struct time_slots *slots, uint64_t start, struct time_slot sample, uint64_t duration,
				   struct sift_error *err)
{
	for (uint64_t width = start < sample.time ? time_slot_width(duration) : 0;
	     width && start / width < sample.time / width;) {
		uint64_t part = width - start % width;
		TRY(time_slots_count(slots, (struct time_slot){ start, 0, part, sample.stack }, duration, err));
		start += part;
		sample.period -= part;
	}
	return time_slots_count(slots, sample, duration, err);
}
