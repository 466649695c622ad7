/*
 * A section of the page that can be narrowed: samples summed by an item of the section's own choice, such as an address
 * or a memory level, and also by event, sampled function, thread and time.
 *
 *   on a worker            breakdown_count() with the bytes of an item
 *   in `merged` of page.c  breakdown_counter_settle()
 *   after each recording   breakdown_merge(), where the section gives each item a number
 *   before writing         breakdown_renumber(), so that the numbers do not depend on the workers
 *   in page_writer.c       cells_build() once, and cells_write() for each event
 *
 * The scripts get a `Counts` with a column `item`, and read it with Narrowing.each() or Narrowing.sumByItem().
 */
#pragma once

#include "analysis/stacks/collapsed.h"

#define NO_ITEM UINT32_MAX

struct breakdown_pair {
	uint32_t stack, item;
};

/* Zeroed, it is empty. */
struct breakdown {
	VEC(struct breakdown_pair) pairs;
	struct time_slots slots; /* their `stack` is an index of `pairs` */
	bool whole_stacks;	 /* its cells tell all stacks apart, not only their sampled functions */
	bool by_binary;		 /* they tell only binaries and kinds of code apart */
};

/* One worker's. Zeroed, it is empty. */
struct breakdown_counter {
	struct interner items;
	struct table places; /* of the pairs, plus one */
	struct breakdown counted;
};

/* Adds a sample, and `amount` as its period. Items are compared as bytes. */
MUST_CHECK enum sift_status breakdown_count(struct breakdown_counter *counter, const struct counted_sample *sample,
					    const void *item, size_t size, uint64_t amount, struct sift_error *err);
/* The same for an item that is in the counter's `items` already. */
MUST_CHECK enum sift_status breakdown_count_item(struct breakdown_counter *counter, const struct counted_sample *sample,
						 uint32_t item, uint64_t amount, struct sift_error *err);
/* The same for a counter whose owner keeps its `pairs`. */
MUST_CHECK enum sift_status breakdown_count_pair(struct breakdown_counter *counter, const struct counted_sample *sample,
						 uint32_t pair, uint64_t amount, struct sift_error *err);
void breakdown_counter_settle(struct breakdown_counter *counter, const uint32_t *stacks);
void breakdown_counter_free(struct breakdown_counter *counter);

/* `numbers` has one for each entry of the counter's `items`. Several may have the same; NO_ITEM leaves one out. */
MUST_CHECK enum sift_status breakdown_merge(struct breakdown *breakdown, const struct breakdown_counter *counter,
					    const uint32_t *numbers, struct sift_error *err);
/* `numbers` has a new one, or NO_ITEM, for each number so far. */
void breakdown_renumber(struct breakdown *breakdown, const uint32_t *numbers);
void breakdown_free(struct breakdown *breakdown);
