/* What one worker counts: rows, distinct stacks and totals. */
#pragma once

#include <regex.h>

#include "analysis/annotate/hits.h"
#include "analysis/profile/branch_history.h"
#include "analysis/profile/steps.h"
#include "analysis/stacks/stack_table.h"

struct frame_pattern {
	regex_t regex;
	bool compiled;
	VEC(uint8_t) verdicts; /* by frame id */
};

/* One sample, or one entry of its branch stack, on its way into a row. */
struct row_input {
	const struct visit *visit;
	struct key_input inputs[SUBJECT_COUNT];
	struct frame data;
	uint64_t period, latency, appearance;
};

/* What a live profile has been given lately. */
struct intake {
	uint64_t samples, in_kernel, exact;
};

struct row_counter {
	const struct profile *profile;
	struct key_reader reader;
	struct step_reader steps;
	struct row_table table;
	struct stack_table stacks; /* the words of each are an event's index, its row's keys, and steps */
	struct branch_history history;
	struct hit_counter hits;
	VEC(struct event_counts) totals; /* by event index */
	uint64_t last_appearance;
	struct intake intake;

	struct event_switch window;
	struct frame_pattern parent, stop_callees;
	struct row_input input;
	VEC(uint32_t) stack_words;

	/* What waits to be added to the table. The rows are in its arena. */
	struct row *waiting_rows[ROW_GROUP];
	struct row_addition additions[ROW_GROUP];
	uint32_t waiting;
	/* A sample that is this much like the one before adds the same to the same keys. */
	enum likeness enough_likeness;
	bool repeatable; /* the sample before made the last addition, and nothing else */
	char cache_line_gap[CACHE_LINE];
};

/* A sample has room for this many places in the order of first appearance: its branches, or its callers. */
enum { APPEARANCES_PER_SAMPLE = 4096 };

static inline uint32_t stack_head_words(const struct layout *layout)
{
	return 1 + layout->key_words;
}

MUST_CHECK enum sift_status row_counter_init(struct row_counter *counter, struct profile *profile,
					     struct sift_error *err);
/* After it has got another table. False when memory runs out. */
MUST_CHECK bool row_counter_restart(struct row_counter *counter);
visit_callback row_counter_count;
/* Adds what is waiting to the table. False when memory runs out. */
MUST_CHECK bool row_counter_flush(struct row_counter *counter);
/* Of the last input of a profile that was built with `count_hits`. False when memory runs out. */
MUST_CHECK bool hits_of_profile(struct hits *hits, const struct profile *profile);
void row_counter_prefetch(void *state, const struct frame *const *frames, size_t count);
void row_counter_free(struct row_counter *counter);
