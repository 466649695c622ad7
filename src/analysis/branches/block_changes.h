/* How the cycles of a function's blocks changed between recordings. Blocks pair by their offsets in the function. */
#pragma once

#include "analysis/branches/blocks.h"
#include "base/interner.h"

typedef VEC(struct timed_block) timed_blocks;

/* The timed blocks of one event, by what names their function in any build. Zeroed, it is empty. */
struct block_index {
	struct interner functions;
	VEC(timed_blocks) blocks; /* by id, in order of their ends */
	struct out name;
};

/* False when memory runs out. */
MUST_CHECK bool block_index_fill(struct block_index *index, const struct blocks *blocks, const struct event *event);
void block_index_free(struct block_index *index);
/* The function may be of another recording. NULL if it has no blocks here. */
const timed_blocks *block_index_find(struct block_index *index, struct object *object, const struct symbol *symbol);

/* The change of the mean. False unless `others`, which may be NULL, have a block with the same range. */
bool block_change(const struct timed_block *baseline, const timed_blocks *others, int64_t *change);
/* Of its start in the function; UINT64_MAX if that is unknown. */
uint64_t block_offset(const struct timed_block *block);
