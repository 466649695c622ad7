/* What one worker counts: rows, distinct stacks and totals. */
#pragma once

#include <regex.h>

#include "analysis/hits.h"

/* A distinct stack of one row. Its bytes are this head, the row's keys padded to 8 bytes, and the entries. */
struct trace_head {
	uint32_t event, depth;
};

struct trace_counts {
	uint64_t samples, period, first;
};

struct traces {
	struct interner bytes;
	VEC(struct trace_counts) counts; /* by id */
};

struct frame_pattern {
	regex_t regex;
	bool compiled;
	VEC(uint8_t) verdicts; /* by frame id */
};

struct counter {
	const struct profile *profile;
	struct key_reader reader;
	struct row_table table;
	struct traces traces;
	struct hit_counter hits;
	VEC(struct event_total) totals; /* by event index, before any filter */
	VEC(uint64_t) kept_samples;	/* by event index */

	struct frame_pattern parent, stop_callees;
	VEC(uint64_t) scratch;
	uint32_t last_ring;
	uint32_t last_keys[MAX_KEY_WORDS];
};

/* A sample has room for this many places in the order of first appearance: its branches, or its callers. */
enum { APPEARANCES_PER_SAMPLE = 4096 };

static inline size_t trace_entries_offset(const struct layout *layout)
{
	return sizeof(struct trace_head) + (size_t)round_up(layout->key_words * sizeof(uint32_t), 8);
}

MUST_CHECK enum sift_status counter_init(struct counter *counter, struct profile *profile, struct sift_error *err);
visit_callback counter_count;
/* Of a profile that was built with `count_hits`. False when memory runs out. */
MUST_CHECK bool hits_of_profile(struct hits *hits, const struct profile *profile);
/* Gives the id of the trace, or INTERN_FAILED when memory runs out. */
MUST_CHECK uint32_t traces_count(struct traces *traces, struct span bytes, struct trace_counts counts);
void traces_free(struct traces *traces);
void counter_free(struct counter *counter);
