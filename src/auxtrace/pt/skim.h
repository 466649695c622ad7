/*
 * The quick way through a steady flow, for a writer that may fold. It counts instructions in place of writing runs, and
 * keeps only calls and returns. It stops before any packet or code that is out of the ordinary, and near each sample:
 * those are for the walk (walk.h), whose state it shares.
 */
#pragma once

#include "auxtrace/pt/walk.h"

/* Zeroed, it is at the start of a section. */
struct pt_skimmer {
	uint64_t sampled_period; /* the end of one whose first instruction has been written out */
};

struct pt_skimmed {
	size_t size;		 /* of the packets that it has taken, which may be none */
	struct pt_outcomes left; /* that it has read but not followed */
	bool circles;		 /* it has met a GAP_ENDLESS_LOOP */
};

/* `bytes` start with a short TNT or TIP. */
struct pt_skimmed pt_skim(struct pt_skimmer *skimmer, struct pt_walk *walk, struct span bytes, uint64_t *last_ip);
