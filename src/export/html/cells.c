#include "export/html/cells.h"

/* At about 14 bytes each. */
enum { MOST_CELLS = 400000, MOST_WAKE_UP_CELLS = 100000, FAR_TOO_MANY_CELLS = 600000 };
enum { MOST_SLICES = 400, FEWEST_SLICES = 40, FEWEST_JOINED_SLICES = 8, SAMPLES_PER_SLICE = 20 };

_Static_assert(MOST_TIME_SLOTS >= 2 * MOST_SLICES, "only then is every length of slice a multiple of the slots' width");

struct filling {
	struct cells *cells;
	const struct collapsed *collapsed;
	const struct call_nodes *tree;
	struct profile_extent profile;
	const struct breakdown *breakdown;
	VEC(uint64_t) origins;	 /* by input */
	struct table places;	 /* of the cells, plus one */
	VEC(uint32_t) stand_ins; /* for a breakdown: by stack, the node of its cells */
	size_t wake_up_cells;
};

static void filling_free(struct filling *filling)
{
	vec_free(&filling->origins);
	vec_free(&filling->stand_ins);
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

uint64_t page_time_origin(const struct collapsed_input *input)
{
	return input->start - input->start % time_slot_width(input->end - input->start);
}

static bool divide_time(struct filling *filling)
{
	const struct collapsed *collapsed = filling->collapsed;
	uint64_t duration = 0, samples = 0;
	bool timed = true;
	vec_each(input, &collapsed->inputs) {
		if (!vec_append(&filling->origins, page_time_origin(input)))
			return false;
		duration = MAX(duration, input->end - vec_last(&filling->origins));
		timed &= !input->untimed_samples;
	}
	for (uint32_t id = 0; id < filling->profile.stacks; id++)
		samples += collapsed->counts.items[id].samples;
	choose_slices(filling->cells, timed ? duration : 0, samples);
	filling->cells->wake_up_time = filling->cells->slice_time;
	for (uint32_t event = 0; !filling->breakdown && event < collapsed->events.count; event++)
		if (collapsed->events.items[event].wall_clock == EVENT_OF_WAKE_UPS &&
		    collapsed->events.items[event].samples)
			filling->cells->wake_ups = event + 1;
	return true;
}

static uint64_t key_of_node(const struct filling *filling, uint32_t node)
{
	uint32_t id = filling->tree->nodes.list.items[node].function;
	const struct page_function *function = page_function_at(filling->tree, id);
	return filling->breakdown->by_binary ? (uint64_t)function->binary << 32 | function->kind : id;
}

static bool choose_stand_ins(struct filling *filling)
{
	vec_each(end, &filling->tree->ends) {
		union table_value *first = table_put(&filling->places, key_of_node(filling, *end),
						     key_of_node(filling, holder_of_node(filling->tree, *end)));
		if (!first || !vec_append(&filling->stand_ins, (uint32_t)(first->number = first->number ?: *end)))
			return false;
	}
	table_free(&filling->places);
	return true;
}

static uint64_t slice_time_of(const struct cells *cells, uint32_t event)
{
	return event + 1 == cells->wake_ups ? cells->wake_up_time : cells->slice_time;
}

static bool add_cell(struct filling *filling, struct cell cell)
{
	__auto_type list = &filling->cells->list;
	union table_value *place =
		table_put(&filling->places, (uint64_t)cell.node << 32 | cell.thread,
			  (uint64_t)cell.item << 32 | ((2 * cell.event + cell.baseline) * MOST_SLICES + cell.slice));
	if (!place)
		return false;
	if (!place->number) {
		place->number = list->count + 1;
		filling->wake_up_cells += cell.event + 1 == filling->cells->wake_ups;
		return vec_append(list, cell);
	}
	list->items[place->number - 1].samples += cell.samples;
	list->items[place->number - 1].period += cell.period;
	return true;
}

/* In place, as no cell moves up. */
static bool join_slices(struct filling *filling, bool only_wake_ups)
{
	struct cells *cells = filling->cells;
	const struct cells before = *cells;
	table_free(&filling->places);
	cells->list.count = filling->wake_up_cells = 0;
	if (!only_wake_ups) {
		cells->slices = (cells->slices + 1) / 2;
		cells->slice_time *= 2;
		cells->coarsened = true;
	}
	cells->wake_up_time = only_wake_ups ? 2 * cells->wake_up_time : MAX(cells->wake_up_time, cells->slice_time);
	for (size_t i = 0; i < before.list.count; i++) {
		struct cell cell = cells->list.items[i];
		if (slice_time_of(cells, cell.event) > slice_time_of(&before, cell.event))
			cell.slice /= 2;
		if (!add_cell(filling, cell))
			return false;
	}
	return true;
}

static bool wants_fewer_slices(const struct filling *filling)
{
	const struct cells *cells = filling->cells;
	if (filling->stand_ins.count)
		return cells->list.count > MOST_BREAKDOWN_CELLS && cells->slices > 1;
	size_t most = MOST_CELLS - (cells->wake_ups ? MOST_WAKE_UP_CELLS : 0);
	return cells->list.count - filling->wake_up_cells > most && cells->slices >= 2 * FEWEST_JOINED_SLICES;
}

static bool wants_fewer_wake_up_slices(const struct filling *filling)
{
	const struct cells *cells = filling->cells;
	return filling->wake_up_cells > MOST_WAKE_UP_CELLS && cells->slices &&
	       cells->wake_up_time / cells->slice_time * 2 * FEWEST_JOINED_SLICES <= cells->slices;
}

static bool add_samples(struct filling *filling, struct time_slot slot, struct breakdown_pair pair)
{
	const struct cells *cells = filling->cells;
	const struct collapsed *collapsed = filling->collapsed;
	const struct collapsed_stack *stack = collapsed_stack_at(collapsed, pair.stack);
	uint32_t input = collapsed_thread_at(collapsed, stack->thread)->input;
	uint32_t node = (filling->stand_ins.count ? filling->stand_ins.items : filling->tree->ends.items)[pair.stack];
	struct cell cell = {
		stack->event, input >= filling->profile.inputs, 0, node, pair.item, stack->thread, slot.samples,
		slot.period
	};
	if (cells->slices)
		cell.slice = (uint16_t)((slot.time - filling->origins.items[input]) / slice_time_of(cells, cell.event));
	bool added = add_cell(filling, cell);
	while (added && wants_fewer_slices(filling))
		added = join_slices(filling, false);
	while (added && wants_fewer_wake_up_slices(filling))
		added = join_slices(filling, true);
	return added;
}

static enum sift_status add_slot(void *context, struct time_slot slot, struct sift_error *err)
{
	struct filling *filling = context;
	struct breakdown_pair pair = filling->breakdown ? filling->breakdown->pairs.items[slot.stack]
							: (struct breakdown_pair){ (uint32_t)slot.stack };
	TRY_ALLOC(pair.item == NO_ITEM || add_samples(filling, slot, pair), err);
	return SIFT_OK;
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(a->baseline, b->baseline);
	return order ?: COMPARE(a->node, b->node) ?: COMPARE(a->item, b->item) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->slice, b->slice);
}

/* The last few slices are given up only if that takes a good part off a page that is far too large. */
static bool gains_by_last_slices(const struct cells *cells)
{
	size_t saved = 0;
	for (size_t i = 1; cells->list.count > FAR_TOO_MANY_CELLS && i < cells->list.count; i++) {
		struct cell before = cells->list.items[i - 1];
		before.slice ^= 1;
		saved += compare_cells(&before, &cells->list.items[i]) == 0;
	}
	return cells->slices > 2 && saved > cells->list.count / 5;
}

enum sift_status cells_build(struct cells *cells, const struct collapsed *collapsed, struct profile_extent profile,
			     const struct call_nodes *tree, const struct breakdown *breakdown, struct sift_error *err)
{
	AUTO(filling_free) struct filling filling = { cells, collapsed, tree, profile, breakdown };
	cells->has_items = breakdown;
	TRY_ALLOC(divide_time(&filling) && (!breakdown || breakdown->whole_stacks || choose_stand_ins(&filling)), err);
	TRY(time_slots_each(breakdown ? &breakdown->slots : &collapsed->slots, add_slot, &filling, err));
	table_free(&filling.places);
	vec_sort(&cells->list, compare_cells);
	while (!breakdown && gains_by_last_slices(cells))
		TRY_ALLOC(join_slices(&filling, false), err);
	return SIFT_OK;
}

/* The index of the first cell of an event and side, or of those after them. */
static size_t start_of(const struct cells *cells, uint32_t event, bool baseline)
{
	size_t low = 0;
	for (size_t high = cells->list.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_cells(&cells->list.items[middle], &(struct cell){ event, baseline }) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t end_of(const struct cells *cells, uint32_t event, bool baseline)
{
	return start_of(cells, event + baseline, !baseline);
}

struct event_total cells_total(const struct cells *cells, uint32_t event, bool baseline)
{
	struct event_total total = { 0 };
	for (size_t i = start_of(cells, event, baseline), end = end_of(cells, event, baseline); i < end; i++)
		event_total_add(&total,
				(struct event_total){ cells->list.items[i].samples, cells->list.items[i].period });
	return total;
}

void cells_write(struct json *json, const char *key, const struct cells *cells, uint32_t event, bool baseline)
{
	size_t start = start_of(cells, event, baseline), count = end_of(cells, event, baseline) - start;
	const struct cell *run = count ? &cells->list.items[start] : NULL;
	uint64_t each = count && run->samples ? run->period / run->samples : 0;
	bool uniform = true;
	for (size_t i = 0; i < count; i++)
		uniform &= run[i].period == run[i].samples * each;
	json_open_object(json, key);
	JSON_COLUMN(json, "node", count, json_unsigned(json, NULL, run[i].node - (i ? run[i - 1].node : 0)));
	JSON_COLUMN(json, "item", cells->has_items ? count : 0, json_unsigned(json, NULL, run[i].item));
	JSON_COLUMN(json, "thread", count, json_unsigned(json, NULL, run[i].thread));
	JSON_COLUMN(json, "slice", count, json_unsigned(json, NULL, run[i].slice));
	JSON_COLUMN(json, "samples", count, json_unsigned(json, NULL, run[i].samples));
	JSON_COLUMN(json, "period", uniform ? 0 : count, json_unsigned(json, NULL, run[i].period));
	json_unsigned(json, "each", each);
	json_unsigned(json, "sliceTime", slice_time_of(cells, event));
	json_close_object(json);
}

void cells_free(struct cells *cells)
{
	vec_free(&cells->list);
}
