#include "export/html/cells.h"

/* At about 14 bytes each. */
enum { MOST_CELLS = 400000 };
enum { MOST_SLICES = 400, FEWEST_SLICES = 40, FEWEST_JOINED_SLICES = 8, SAMPLES_PER_SLICE = 20 };

_Static_assert(MOST_TIME_SLOTS >= 2 * MOST_SLICES, "only then is every length of slice a multiple of the slots' width");

struct filling {
	struct cells *cells;
	const struct collapsed *collapsed;
	const struct call_nodes *tree;
	VEC(uint64_t) origins; /* by input: where its first slot starts */
	struct table places;   /* of the cells, plus one */
};

static void filling_free(struct filling *filling)
{
	vec_free(&filling->origins);
	table_free(&filling->places);
}

/* A round length of slice, which is longer if there are few samples, or the strip would show only noise. */
static void choose_slices(struct cells *cells, uint64_t duration, uint64_t samples)
{
	static const uint64_t steps[] = { 1, 2, 5 };
	uint64_t most = MAX(FEWEST_SLICES, MIN(MOST_SLICES, samples / SAMPLES_PER_SLICE));
	for (uint64_t power = 1; duration && !cells->slices; power *= 10) {
		for (size_t i = 0; i < COUNT_OF(steps) && !cells->slices; i++) {
			cells->slice_time = steps[i] * power;
			if (duration / cells->slice_time < most)
				cells->slices = (uint32_t)(duration / cells->slice_time) + 1;
		}
	}
}

static bool divide_time(struct filling *filling, struct profile_extent profile)
{
	const struct collapsed *collapsed = filling->collapsed;
	uint64_t duration = 0, samples = 0;
	bool timed = true;
	for (const struct collapsed_input *input = collapsed->inputs.items; profile.inputs--; input++) {
		uint64_t origin = input->start - input->start % time_slot_width(input->end - input->start);
		if (!vec_append(&filling->origins, origin))
			return false;
		duration = MAX(duration, input->end - origin);
		timed &= !input->untimed_samples;
	}
	for (uint32_t id = 0; id < profile.stacks; id++)
		samples += collapsed->counts.items[id].samples;
	choose_slices(filling->cells, timed ? duration : 0, samples);
	return true;
}

static bool add_cell(struct filling *filling, struct cell cell)
{
	__auto_type list = &filling->cells->list;
	union table_value *place = table_put(&filling->places, (uint64_t)cell.node << 32 | cell.thread,
					     (uint64_t)cell.event << 32 | (uint64_t)cell.baseline << 16 | cell.slice);
	if (!place)
		return false;
	if (!place->number) {
		place->number = list->count + 1;
		return vec_append(list, cell);
	}
	list->items[place->number - 1].samples += cell.samples;
	list->items[place->number - 1].period += cell.period;
	return true;
}

/* In place, as no cell moves up. */
static bool join_slices(struct filling *filling)
{
	struct cells *cells = filling->cells;
	size_t count = cells->list.count;
	table_free(&filling->places);
	cells->list.count = 0;
	cells->slices = (cells->slices + 1) / 2;
	cells->slice_time *= 2;
	cells->coarsened = true;
	for (size_t i = 0; i < count; i++) {
		struct cell cell = cells->list.items[i];
		cell.slice /= 2;
		if (!add_cell(filling, cell))
			return false;
	}
	return true;
}

static bool add_samples(struct filling *filling, struct time_slot slot, bool baseline)
{
	const struct cells *cells = filling->cells;
	const struct collapsed_stack *stack = collapsed_stack_at(filling->collapsed, (uint32_t)slot.stack);
	struct cell cell = { stack->event,  baseline,	  0,	      filling->tree->ends.items[slot.stack],
			     stack->thread, slot.samples, slot.period };
	if (cells->slices && !baseline) {
		uint64_t origin = filling->origins.items[collapsed_thread_at(filling->collapsed, stack->thread)->input];
		cell.slice = (uint16_t)((slot.time - origin) / cells->slice_time);
	}
	bool added = add_cell(filling, cell);
	while (added && cells->list.count > MOST_CELLS && cells->slices >= 2 * FEWEST_JOINED_SLICES)
		added = join_slices(filling);
	return added;
}

static enum sift_status add_slot(void *filling, struct time_slot slot, struct sift_error *err)
{
	TRY_ALLOC(add_samples(filling, slot, false), err);
	return SIFT_OK;
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(a->baseline, b->baseline);
	return order ?: COMPARE(a->node, b->node) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->slice, b->slice);
}

enum sift_status cells_build(struct cells *cells, const struct collapsed *collapsed, struct profile_extent profile,
			     const struct call_nodes *tree, struct sift_error *err)
{
	AUTO(filling_free) struct filling filling = { cells, collapsed, tree };
	TRY_ALLOC(divide_time(&filling, profile), err);
	TRY(time_slots_each(&collapsed->slots, add_slot, &filling, err));
	for (uint32_t id = profile.stacks; id < collapsed_stack_count(collapsed); id++) {
		struct event_total count = collapsed->counts.items[id];
		TRY_ALLOC(add_samples(&filling, (struct time_slot){ 0, count.samples, count.period, id }, true), err);
	}
	table_free(&filling.places);
	vec_sort(&cells->list, compare_cells);
	return SIFT_OK;
}

void cells_free(struct cells *cells)
{
	vec_free(&cells->list);
}
