#include "export/html/cells.h"

/* At about 14 bytes each. */
enum { MOST_CELLS = 400000 };
enum { MOST_SLICES = 400, FEWEST_SLICES = 40, FEWEST_JOINED_SLICES = 8, SAMPLES_PER_SLICE = 20 };

/* A round length of slice, which is longer if there are few samples, or the strip would show only noise. */
static void choose_slices(struct cells *cells, const struct census *census, struct profile_extent profile)
{
	static const uint64_t steps[] = { 1, 2, 5 };
	uint64_t duration = 0, most = MAX(FEWEST_SLICES, MIN(MOST_SLICES, census->moments.count / SAMPLES_PER_SLICE));
	for (size_t i = 0; i < census->moments.count; i++)
		if (census->moments.items[i].time == NO_TIME)
			return;
	for (uint32_t i = 0; i < profile.inputs; i++)
		duration = MAX(duration, census->inputs.items[i].end - census->inputs.items[i].start);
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

/* Samples come nearly in order of time, so most find their cell as the latest of their stack. */
static bool add_profile(struct cells *cells, const struct census *census, struct profile_extent profile,
			const struct call_nodes *tree)
{
	struct latest {
		uint64_t start;
		size_t cell; /* plus one */
	};
	AUTO_FREE struct latest *latest = calloc((size_t)profile.stacks + 1, sizeof *latest);
	if (!latest)
		return false;
	for (uint32_t id = 0; id < profile.stacks; id++)
		latest[id].start =
			census->inputs.items[census_thread_at(census, census_stack_at(census, id)->thread)->input]
				.start;
	for (size_t i = 0; i < census->moments.count; i++) {
		const struct census_moment *moment = &census->moments.items[i];
		struct latest *last = &latest[moment->stack];
		uint16_t slice = cells->slices ? (uint16_t)((moment->time - last->start) / cells->slice_time) : 0;
		if (!last->cell || cells->list.items[last->cell - 1].slice != slice) {
			if (!vec_append(&cells->list, cell_of(census, tree, moment->stack)))
				return false;
			vec_last(&cells->list).slice = slice;
			last->cell = cells->list.count;
		}
		cells->list.items[last->cell - 1].samples++;
		cells->list.items[last->cell - 1].period += moment->period;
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

static void join_equal(struct cells *cells)
{
	size_t kept = 0;
	vec_each(cell, &cells->list) {
		if (kept && !compare_cells(cell, &cells->list.items[kept - 1])) {
			cells->list.items[kept - 1].samples += cell->samples;
			cells->list.items[kept - 1].period += cell->period;
		} else {
			cells->list.items[kept++] = *cell;
		}
	}
	cells->list.count = kept;
}

bool cells_build(struct cells *cells, const struct census *census, struct profile_extent profile,
		 const struct call_nodes *tree)
{
	choose_slices(cells, census, profile);
	if (!add_profile(cells, census, profile, tree) || !add_baseline(cells, census, profile, tree))
		return false;
	vec_sort(&cells->list, compare_cells);
	join_equal(cells);
	while (cells->list.count > MOST_CELLS && cells->slices >= 2 * FEWEST_JOINED_SLICES) {
		vec_each(cell, &cells->list)
			cell->slice /= 2;
		join_equal(cells);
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
