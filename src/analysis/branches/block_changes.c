#include "analysis/branches/block_changes.h"

static bool name_function(struct out *name, struct object *object, const struct symbol *symbol)
{
	name->size = 0;
	out_text(name, symbol_name(object, symbol));
	out_char(name, '\0');
	print_lasting_identity(name, object, symbol);
	return !name->failure;
}

static uint64_t end_offset(const struct timed_block *block)
{
	return block->end->address - block->end->symbol->start;
}

uint64_t block_offset(const struct timed_block *block)
{
	return block->start ? block->start->address - block->start->symbol->start : UINT64_MAX;
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(end_offset(left), end_offset(right)) ?: COMPARE(block_offset(left), block_offset(right));
}

static void add_block(struct timed_block *sum, const struct timed_block *part)
{
	sum->runs += part->runs;
	sum->cycles += part->cycles;
}

bool block_index_fill(struct block_index *index, const struct blocks *blocks, const struct event *event)
{
	struct block_span rest = all_blocks(blocks);
	for (struct timed_block block; take_timed_block(&rest, event, &block);) {
		if (!name_function(&index->name, block.end->object, block.end->symbol))
			return false;
		uint32_t id = intern(&index->functions, index->name.data, index->name.size);
		if (id == INTERN_FAILED || !vec_extend_to(&index->blocks, (size_t)id + 1) ||
		    !vec_append(&index->blocks.items[id], block))
			return false;
	}
	/* Copies of a binary have the same functions. */
	vec_each(list, &index->blocks)
		vec_sort_and_join(list, compare_ranges, add_block);
	return true;
}

void block_index_free(struct block_index *index)
{
	vec_each(list, &index->blocks)
		vec_free(list);
	vec_free(&index->blocks);
	interner_free(&index->functions);
	out_free(&index->name);
}

const timed_blocks *block_index_find(struct block_index *index, struct object *object, const struct symbol *symbol)
{
	if (!symbol || !index->blocks.count || !name_function(&index->name, object, symbol))
		return NULL;
	uint32_t id = interner_find(&index->functions, index->name.data, index->name.size);
	return id == INTERN_FAILED ? NULL : &index->blocks.items[id];
}

bool block_change(const struct timed_block *baseline, const timed_blocks *others, int64_t *change)
{
	const struct timed_block *other =
		others ? bsearch(baseline, others->items, others->count, sizeof *baseline, compare_ranges) : NULL;
	*change = other ? (int64_t)mean_cycles(other) - (int64_t)mean_cycles(baseline) : 0;
	return other;
}
