/*
 * The blocks that branch stacks show: code that ran straight through, from the target of one taken branch to the next
 * taken branch. Workers count each distinct one.
 */
#pragma once

#include "base/table.h"
#include "engine/session.h"

struct block_count {
	const struct frame *start; /* NULL if it is unknown; else in the function of `end`, and not after it */
	const struct frame *end;   /* the branch; it has a symbol */
	const struct event *event;
	uint64_t runs;
	uint64_t predicted, mispredicted;
	uint64_t timed_runs, cycles;
};

struct block_totals {
	uint64_t samples, branches, cycles;
};

struct event_blocks {
	struct table places; /* in the list, plus one, by the two frames */
	struct block_totals totals;
};

/* One worker's counts. Zeroed, it is empty. */
struct block_counter {
	VEC(struct event_blocks) events;
	VEC(struct block_count) list;
	char cache_line_gap[CACHE_LINE];
};

/* Zeroed, it is empty. It points into the sessions. */
struct blocks {
	VEC(struct block_count) list;	 /* by function, end and start */
	VEC(struct block_totals) totals; /* by event index; with the branches of unknown code */
	VEC(struct block_counter) counters;
};

struct block_span {
	const struct block_count *list;
	size_t count;
};

/* As perf shows them, all blocks that end at one branch are one, with the range of the longest. */
struct timed_block {
	const struct frame *start, *end; /* as above */
	uint64_t runs, cycles;
	uint64_t whole_runs, whole_cycles; /* of those from `start` */
};

/* These give false when memory runs out. */
MUST_CHECK bool blocks_start(struct blocks *blocks, uint32_t jobs, struct consumer *consumer);
MUST_CHECK bool block_counter_add(struct block_counter *counter, const struct visit *visit);
MUST_CHECK bool blocks_finish(struct blocks *blocks);
/* The same, with a warning if there are branches and none has cycles. */
MUST_CHECK enum sift_status blocks_finish_timed(struct blocks *blocks, struct notes *notes, struct sift_error *err);
void blocks_free(struct blocks *blocks);

/* Fails, and says what is needed, unless some event has all the branches of its samples. */
MUST_CHECK enum sift_status check_has_blocks(const struct recording *recording, struct sift_error *err);

static inline struct block_span all_blocks(const struct blocks *blocks)
{
	return (struct block_span){ blocks->list.items, blocks->list.count };
}

struct block_span blocks_of_function(const struct blocks *blocks, const struct object *object,
				     const struct symbol *symbol);
/* Takes the next branch that has cycles in `event`, or in any if that is NULL. False when there is none left. */
bool take_timed_block(struct block_span *rest, const struct event *event, struct timed_block *block);

static inline uint64_t mean_cycles(const struct timed_block *block)
{
	return block->cycles / block->runs;
}

/* "[sort.c:10 -> sort.c:14]", or without source lines "[sort+12 -> sort+40]". */
void print_block_range(struct out *out, const struct timed_block *block);
