#include "export/html/cpu_sums.h"

/* Beyond so many stacks the sums would not fit, so no time is spent on them. A worker may tell a few more apart. */
enum { MOST_STACKS = 80000, MOST_STACKS_OF_WORKER = 2 * MOST_STACKS };
enum { MOST_STACK_CELLS = 220000 };

enum sift_status cpu_counter_add(struct cpu_counter *counter, const struct counted_sample *sample,
				 struct sift_error *err)
{
	const struct visit *visit = sample->visit;
	int32_t cpu = cpu_taken_by(visit);
	if (cpu < 0 || visit->event->wall_clock == EVENT_OF_WAKE_UPS)
		return SIFT_OK;
	uint32_t item = (uint32_t)cpu;
	counter->too_many_stacks |= sample->stack > MOST_STACKS_OF_WORKER;
	if (!counter->too_many_stacks)
		TRY(breakdown_count(&counter->by_stack, sample, &item, sizeof item, visit->sample.period, err));

	TRY_ALLOC(vec_extend_to(&counter->first_stacks, (size_t)visit->event->index + 1), err);
	uint32_t *first = &counter->first_stacks.items[visit->event->index];
	*first = *first ?: sample->stack + 1;
	struct counted_sample any = *sample;
	any.stack = *first - 1;
	item = 2 * item + (visit->frame->mode == MODE_KERNEL);
	return breakdown_count(&counter->totals, &any, &item, sizeof item, visit->sample.period, err);
}

void cpu_counter_settle(struct cpu_counter *counter, const uint32_t *stacks)
{
	breakdown_counter_settle(&counter->by_stack, stacks);
	breakdown_counter_settle(&counter->totals, stacks);
}

void cpu_counter_free(struct cpu_counter *counter)
{
	breakdown_counter_free(&counter->by_stack);
	breakdown_counter_free(&counter->totals);
	vec_free(&counter->first_stacks);
}

/* Each item is its own number. */
static enum sift_status merge(struct breakdown *breakdown, const struct breakdown_counter *counter,
			      struct sift_error *err)
{
	AUTO_VEC VEC(uint32_t) numbers = { 0 };
	vec_each(item, &counter->items.entries)
		TRY_ALLOC(vec_append(&numbers, *(const uint32_t *)item->data), err);
	return breakdown_merge(breakdown, counter, numbers.items, err);
}

enum sift_status cpu_sums_merge(struct cpu_sums *sums, const struct cpu_counter *counter, struct sift_error *err)
{
	sums->too_many_stacks |= counter->too_many_stacks;
	if (!sums->too_many_stacks)
		TRY(merge(&sums->by_stack, &counter->by_stack, err));
	return merge(&sums->totals, &counter->totals, err);
}

/* Each worker had its own stand-in for an event's stacks. */
static bool share_stand_ins(struct breakdown *totals, const struct collapsed *collapsed, struct profile_extent profile)
{
	AUTO_FREE uint32_t *first_stacks = calloc(collapsed->events.count, sizeof *first_stacks);
	if (!first_stacks)
		return false;
	for (uint32_t stack = profile.stacks; stack--;)
		first_stacks[collapsed_stack_at(collapsed, stack)->event] = stack;
	vec_each(pair, &totals->pairs)
		pair->stack = first_stacks[collapsed_stack_at(collapsed, pair->stack)->event];
	return true;
}

/* To the threads' states first, and then to the other events in order. */
static bool allot_room(struct cpu_sums *sums, const struct collapsed *collapsed)
{
	AUTO_FREE size_t *counts = calloc(collapsed->events.count, sizeof *counts);
	if (!counts || !vec_extend_to(&sums->has_stacks, collapsed->events.count))
		return false;
	vec_each(cell, &sums->stack_cells.list)
		counts[cell->event]++;
	size_t room = MOST_STACK_CELLS;
	for (int of_states = 1; of_states >= 0; of_states--) {
		for (size_t event = 0; event < collapsed->events.count; event++) {
			if (of_states != (collapsed->events.items[event].wall_clock != 0) || counts[event] > room)
				continue;
			sums->has_stacks.items[event] = counts[event];
			room -= counts[event];
		}
	}
	return true;
}

enum sift_status cpu_sums_finish(struct cpu_sums *sums, const struct collapsed *collapsed,
				 struct profile_extent profile, const struct call_nodes *tree, struct sift_error *err)
{
	if (!sums->totals.pairs.count)
		return SIFT_OK;
	sums->by_stack.whole_stacks = sums->totals.whole_stacks = true;
	if (!sums->too_many_stacks && profile.stacks <= MOST_STACKS)
		TRY(cells_build(&sums->stack_cells, collapsed, profile, tree, &sums->by_stack, err));
	TRY_ALLOC(allot_room(sums, collapsed) && share_stand_ins(&sums->totals, collapsed, profile), err);
	return cells_build(&sums->total_cells, collapsed, profile, tree, &sums->totals, err);
}

void cpu_sums_write(struct json *json, const struct cpu_sums *sums, uint32_t event)
{
	if (!cells_total(&sums->total_cells, event, false).samples)
		return;
	if (sums->has_stacks.items[event])
		cells_write(json, "byCpu", &sums->stack_cells, event, false);
	else
		cells_write(json, "cpuTotals", &sums->total_cells, event, false);
}

void cpu_sums_free(struct cpu_sums *sums)
{
	breakdown_free(&sums->by_stack);
	breakdown_free(&sums->totals);
	cells_free(&sums->stack_cells);
	cells_free(&sums->total_cells);
	vec_free(&sums->has_stacks);
}
