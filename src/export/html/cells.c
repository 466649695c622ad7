#include "export/html/cells.h"

/* At about 14 bytes each. */
enum { MOST_CELLS = 400000 };
enum { MOST_SLICES = 400, FEWEST_SLICES = 40, FEWEST_JOINED_SLICES = 8, SAMPLES_PER_SLICE = 20 };

_Static_assert(MOST_TIME_SLOTS >= 2 * MOST_SLICES, "only then is every length of slice a multiple of the slots' width");

/* Where an input's first slot starts. */
static uint64_t origin_of(const struct census_input *input)
{
	return input->start - input->start % time_slot_width(input->end - input->start);
}

/* A round length of slice, which is longer if there are few samples, or the strip would show only noise. */
static void choose_slices(struct cells *cells, const struct census *census, struct profile_extent profile)
{
	static const uint64_t steps[] = { 1, 2, 5 };
	uint64_t duration = 0, samples = 0;
	vec_each(slot, &census->slots) {
		if (slot->time == NO_TIME)
			return;
		samples += slot->samples;
	}
	uint64_t most = MAX(FEWEST_SLICES, MIN(MOST_SLICES, samples / SAMPLES_PER_SLICE));
	for (uint32_t i = 0; i < profile.inputs; i++)
		duration = MAX(duration, census->inputs.items[i].end - origin_of(&census->inputs.items[i]));
	for (uint64_t power = 1; duration && !cells->slices; power *= 10) {
		for (size_t i = 0; i < COUNT_OF(steps) && !cells->slices; i++) {
			cells->slice_time = steps[i] * power;
			if (duration / cells->slice_time < most)
				cells->slices = (uint32_t)(duration / cells->slice_time) + 1;
		}
	}
}

static struct cell cell_of(const struct census *census, const struct call_nodes *tree, uint32_t id)
{
	const struct census_stack *stack = census_stack_at(census, id);
	return (struct cell){ stack->event, .node = tree->ends.items[id], .thread = stack->thread };
}

static bool add_profile(struct cells *cells, const struct census *census, struct profile_extent profile,
			const struct call_nodes *tree)
{
	AUTO_VEC VEC(uint64_t) origins = { 0 };
	if (!vec_extend_to(&origins, profile.inputs))
		return false;
	for (uint32_t i = 0; i < profile.inputs; i++)
		origins.items[i] = origin_of(&census->inputs.items[i]);
	vec_each(slot, &census->slots) {
		struct cell cell = cell_of(census, tree, slot->stack);
		uint64_t origin = origins.items[census_thread_at(census, cell.thread)->input];
		cell.slice = cells->slices ? (uint16_t)((slot->time - origin) / cells->slice_time) : 0;
		cell.samples = slot->samples;
		cell.period = slot->period;
		if (!vec_append(&cells->list, cell))
			return false;
	}
	return true;
}

static bool add_baseline(struct cells *cells, const struct census *census, struct profile_extent profile,
			 const struct call_nodes *tree)
{
	for (uint32_t id = profile.stacks; id < census_stack_count(census); id++) {
		struct cell cell = cell_of(census, tree, id);
		cell.baseline = true;
		cell.samples = census->counts.items[id].samples;
		cell.period = census->counts.items[id].period;
		if (!vec_append(&cells->list, cell))
			return false;
	}
	return true;
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(a->baseline, b->baseline);
	return order ?: COMPARE(a->node, b->node) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->slice, b->slice);
}

static void add_cell(struct cell *sum, const struct cell *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
}

bool cells_build(struct cells *cells, const struct census *census, struct profile_extent profile,
		 const struct call_nodes *tree)
{
	choose_slices(cells, census, profile);
	if (!add_profile(cells, census, profile, tree) || !add_baseline(cells, census, profile, tree))
		return false;
	vec_sort_and_join(&cells->list, compare_cells, add_cell);
	while (cells->list.count > MOST_CELLS && cells->slices >= 2 * FEWEST_JOINED_SLICES) {
		vec_each(cell, &cells->list)
			cell->slice /= 2;
		vec_join(&cells->list, compare_cells, add_cell);
		cells->slices = (cells->slices + 1) / 2;
		cells->slice_time *= 2;
		cells->coarsened = true;
	}
	return true;
}

void cells_free(struct cells *cells)
{
	vec_free(&cells->list);
}
