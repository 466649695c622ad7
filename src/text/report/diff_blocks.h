/* `diff --compute cycles`: the lines that a function's row turns into, one for each of its blocks. */
#pragma once

#include "analysis/branches/block_changes.h"
#include "analysis/profile/comparison.h"

struct changed_block {
	const struct timed_block *block; /* the baseline's */
	int64_t change;			 /* in the input that gives the order */
};

/* Zeroed, it is empty. */
struct diff_blocks {
	const struct profile *profile;
	const struct histogram *histogram;
	VEC(struct block_index) indexes; /* by input */
	VEC(struct changed_block) changes;
};

/* Starts anew for a histogram. `all` has the blocks of all the recordings. False when memory runs out. */
MUST_CHECK bool diff_blocks_start(struct diff_blocks *blocks, const struct profile *profile,
				  const struct histogram *histogram, const struct blocks *all,
				  const struct recording *const *recordings);
/* Lists the baseline's blocks that some other input has too, the largest change in the input `order` first. */
MUST_CHECK bool diff_blocks_list(struct diff_blocks *blocks, const struct row *row, uint32_t order);
/* Nothing if `baseline` is NULL, or the input lacks that block. */
void print_block_change(struct out *out, struct diff_blocks *blocks, const struct row *row, uint32_t input,
			const struct timed_block *baseline);
void diff_blocks_free(struct diff_blocks *blocks);
