#include "export/html/section_cells.h"

enum { FEW_THREADS = 64 };

/* Whether the threads alone, without time, take half of the room. False when memory runs out. */
static bool find_crowding(const struct breakdown *breakdown, const struct collapsed *collapsed, bool *crowded)
{
	AUTO(table_free) struct table seen = { 0 };
	for (size_t i = 0; !*crowded && i < breakdown->pairs.count; i++) {
		struct breakdown_pair pair = breakdown->pairs.items[i];
		const struct collapsed_stack *stack = collapsed_stack_at(collapsed, pair.stack);
		if (pair.item != NO_ITEM && !table_put(&seen, (uint64_t)stack->event << 32 | stack->thread, pair.item))
			return false;
		*crowded = seen.count > MOST_BREAKDOWN_CELLS / 2;
	}
	return true;
}

/* Each stack gives way to the first that ends the same, in a thread of the same name. */
static bool join_namesakes(struct breakdown *breakdown, const struct page_stacks *stacks)
{
	const struct collapsed *collapsed = stacks->collapsed;
	AUTO(interner_free) struct interner kinds = { 0 };
	AUTO_FREE uint32_t *firsts = calloc(stacks->profile.stacks, sizeof *firsts); /* by kind, plus one */
	AUTO_FREE uint32_t *stand_ins = calloc(stacks->profile.stacks, sizeof *stand_ins);
	if (!firsts || !stand_ins)
		return false;
	for (uint32_t id = 0; id < stacks->profile.stacks; id++) {
		const struct collapsed_stack *stack = collapsed_stack_at(collapsed, id);
		const struct collapsed_thread *thread = collapsed_thread_at(collapsed, stack->thread);
		const uint64_t key[] = { (uintptr_t)thread->comm, thread->input, stack->event, stack->locations[0],
					 stack->locations[collapsed_stack_waits(collapsed, id)] };
		uint32_t kind = intern(&kinds, key, sizeof key);
		if (kind == INTERN_FAILED)
			return false;
		firsts[kind] = firsts[kind] ?: id + 1;
		stand_ins[id] = firsts[kind] - 1;
	}
	vec_each(pair, &breakdown->pairs)
		pair->stack = stand_ins[pair->stack];
	return true;
}

struct item_size {
	uint64_t samples, cells;
};

static size_t cells_from(const struct item_size *sizes, size_t count, uint64_t least_samples)
{
	size_t cells = 0;
	for (size_t i = 0; i < count; i++)
		cells += sizes[i].samples >= least_samples ? sizes[i].cells : 0;
	return cells;
}

static bool drop_rare_items(struct section_cells *built, size_t item_count)
{
	__auto_type list = &built->cells.list;
	AUTO_FREE struct item_size *sizes = calloc(item_count, sizeof *sizes);
	uint64_t least = 0;
	size_t kept = 0;
	if (!sizes)
		return false;
	vec_each(cell, list) {
		sizes[cell->item].samples += cell->samples;
		sizes[cell->item].cells++;
	}
	while (cells_from(sizes, item_count, least) > MOST_BREAKDOWN_CELLS)
		least += least / 8 + 1;
	vec_each(cell, list) {
		if (sizes[cell->item].samples >= least)
			list->items[kept++] = *cell;
		else
			built->dropped += cell->samples;
	}
	list->count = kept;
	return true;
}

enum sift_status section_cells_build(struct section_cells *built, struct breakdown *breakdown, size_t item_count,
				     const struct page_stacks *stacks, struct sift_error *err)
{
	if (!item_count)
		return SIFT_OK;
	if (collapsed_thread_count(stacks->collapsed) > FEW_THREADS)
		TRY_ALLOC(find_crowding(breakdown, stacks->collapsed, &built->by_name), err);
	TRY_ALLOC(!built->by_name || join_namesakes(breakdown, stacks), err);
	TRY(cells_build(&built->cells, stacks->collapsed, stacks->profile, stacks->tree, breakdown, err));
	TRY_ALLOC(drop_rare_items(built, item_count), err);
	return SIFT_OK;
}

void section_cells_free(struct section_cells *built)
{
	cells_free(&built->cells);
}
