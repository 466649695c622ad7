/*
 * Lets the counts of a live profile fade. Each sample is dropped by chance, and so a stack that no longer occurs
 * goes altogether: memory follows what is going on, not how long it has.
 */
#pragma once

#include "analysis/profile/row_counter.h"

/* What is left of a counter. */
struct faded {
	struct row_table rows;
	struct stack_table stacks;
	VEC(struct event_counts) totals;
};

/* Keeps each sample with the chance `kept`, from 0 to 1. `faded` is zeroed. False when memory runs out. */
MUST_CHECK bool fade_counter(struct row_counter *counter, double kept, uint64_t *random, struct faded *faded);
/* Empties the counter and gives it what has faded. False when memory runs out. */
MUST_CHECK bool refill_counter(struct row_counter *counter, struct faded *faded);
void faded_free(struct faded *faded);
