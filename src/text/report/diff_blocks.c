#include "text/report/diff_blocks.h"

#include <inttypes.h>

#include "text/report/block_table.h"

bool diff_blocks_start(struct diff_blocks *blocks, const struct profile *profile, const struct histogram *histogram,
		       const struct blocks *all, const struct recording *const *recordings)
{
	const struct profile_event *events = profile->events.items;
	diff_blocks_free(blocks);
	*blocks = (struct diff_blocks){ profile, histogram };
	if (!vec_extend_to(&blocks->indexes, profile->inputs))
		return false;
	vec_each(member, &histogram->members) {
		/* The events of each input follow those of the one before. */
		uint32_t first = 0;
		while (events[first].input != member->input)
			first++;
		const struct event *recorded =
			recordings[member->input]->events.list.items[member->event->index - first];
		if (!block_index_fill(&blocks->indexes.items[member->input], all, recorded))
			return false;
	}
	return true;
}

/* NULL if the input has none for the row's function. */
static const timed_blocks *blocks_of_row(struct diff_blocks *blocks, const struct row *row, uint32_t input)
{
	const struct label *function =
		row_value(blocks->profile, row, layout_find_key(&blocks->profile->layout, "symbol")).label;
	if (!share_of(blocks->histogram, row, input).present)
		return NULL;
	return block_index_find(&blocks->indexes.items[input], function->object, function->symbol);
}

static int compare_changes(const void *left, const void *right)
{
	const struct changed_block *a = left, *b = right;
	int order = COMPARE(imaxabs(b->change), imaxabs(a->change));
	return order ?: COMPARE(block_offset(a->block), block_offset(b->block)) ?: COMPARE(a->block, b->block);
}

bool diff_blocks_list(struct diff_blocks *blocks, const struct row *row, uint32_t order)
{
	const timed_blocks *baseline = blocks_of_row(blocks, row, 0);
	blocks->changes.count = 0;
	for (size_t i = 0; baseline && i < baseline->count; i++) {
		struct changed_block changed = { &baseline->items[i] };
		bool paired = false;
		for (uint32_t input = 1; input < blocks->profile->inputs; input++) {
			int64_t change;
			paired |= block_change(changed.block, blocks_of_row(blocks, row, input), &change);
			changed.change = input == order ? change : changed.change;
		}
		if (paired && !vec_append(&blocks->changes, changed))
			return false;
	}
	vec_sort(&blocks->changes, compare_changes);
	return true;
}

void print_block_change(struct out *out, struct diff_blocks *blocks, const struct row *row, uint32_t input,
			const struct timed_block *baseline)
{
	int64_t change;
	if (!baseline || !block_change(baseline, blocks_of_row(blocks, row, input), &change))
		return;
	print_block_range(out, baseline);
	out_char(out, ' ');
	out_signed(out, change, 4);
}

void diff_blocks_free(struct diff_blocks *blocks)
{
	vec_each(index, &blocks->indexes)
		block_index_free(index);
	vec_free(&blocks->indexes);
	vec_free(&blocks->changes);
}
