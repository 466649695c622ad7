/*
 * An interrupt waits until the oldest instruction under way retires, and lands on the one that follows it in the flow
 * of control. So the time of a slow load shows at its successors.
 */
#include "types/flow/function.h"

enum { MOST_NO_OPS = 8 };

struct search {
	const struct function *function;
	const struct data_access *accesses;
	uint32_t no_ops_left;
};

static uint32_t holder_before(struct search *search, uint32_t landing);

static bool starts_block(const struct function *function, uint32_t index)
{
	return function->blocks.items[block_of(function, index)].first == index;
}

/* Given the instruction that retired last. */
static uint32_t holder_at(struct search *search, uint32_t index)
{
	const struct function *function = search->function;
	const struct instruction *last = &function->code.items[index];
	bool (*fuses)(const struct instruction *) = function->program->instructions->fuses_with_branch;
	/* What ran just before is the callee's return. */
	if (last->control == CONTROL_CALL)
		return HELD_BY_NOTHING;
	if (last->control == CONTROL_PADDING && search->no_ops_left) {
		search->no_ops_left--;
		return holder_before(search, index);
	}
	if (last->control == CONTROL_BRANCH && fuses && !starts_block(function, index) && fuses(last - 1))
		return index - 1;
	return search->accesses[index].outcome == ACCESS_NO_MEMORY ? HELD_BY_NOTHING : index;
}

static bool agree(const struct search *search, uint32_t first, uint32_t second)
{
	if (first >= HELD_BY_EITHER || second >= HELD_BY_EITHER)
		return first == second;
	const struct data_access *a = &search->accesses[first], *b = &search->accesses[second];
	return a->outcome == b->outcome && a->type == b->type && a->offset == b->offset &&
	       same_text(a->member, b->member) && same_text(a->origin, b->origin);
}

static uint32_t holder_before(struct search *search, uint32_t landing)
{
	const struct function *function = search->function;
	const struct block *block = &function->blocks.items[block_of(function, landing)];
	if (block->first != landing)
		return holder_at(search, landing - 1);
	bool known = function->code.items[landing].address == function->entry;
	uint32_t holder = HELD_BY_NOTHING;
	for (uint32_t i = 0; i < block->source_count; i++, known = true) {
		const struct block *source = &function->blocks.items[function->sources.items[block->first_source + i]];
		uint32_t other = source->first == source->end ? HELD_BY_NOTHING : holder_at(search, source->end - 1);
		if (known && !agree(search, holder, other))
			return HELD_BY_EITHER;
		holder = other;
	}
	return holder;
}

uint32_t find_holder(const struct function *function, const struct data_access *accesses, uint32_t landing)
{
	return holder_before(&(struct search){ function, accesses, MOST_NO_OPS }, landing);
}
