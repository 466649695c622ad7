/* What --itrace means for one instruction trace, and the events that its samples belong to. */
#pragma once

#include "auxtrace/flow/decoder.h"

/* It does not change once it is set up, so any thread may use it. */
struct flow_settings {
	struct flow_format format;
	bool timed;				      /* samples have times, and are merged by them */
	const struct event *events[FLOW_EVENT_COUNT]; /* NULL for those left out */
	uint32_t branch_mask;			      /* a branch with any of these flags is a sample */
	uint64_t period_instructions, period_ticks;   /* one is set if there are samples of instructions or cycles */
	bool exact_cycles; /* a sample has cycles only if they were counted at its instruction */
	uint32_t chain_depth, branch_depth;
	bool lends_chains; /* to the recorded samples that have none */
	bool passages;	   /* are the samples of instructions: see passage.h */
	uint64_t skipped;
	uint32_t shown_gaps; /* a bit for each enum flow_gap */
};

/* `settings` is zeroed but for its format. Appends the events that `itrace` asks for. */
MUST_CHECK enum sift_status flow_settings_init(struct flow_settings *settings, const struct itrace *itrace,
					       struct events *events, struct sift_error *err);
