/*
 * The serial part of a run, on the caller's thread. It applies perf's rule of rounds to blocks, takes the side-band
 * records in that order, and hands the plain samples between them on unseen.
 */
#pragma once

#include "engine/aux_merge.h"
#include "engine/deferred.h"
#include "engine/flow_merge.h"
#include "engine/order.h"
#include "engine/scan.h"
#include "engine/wall_clock.h"

struct sequencer {
	struct recording *recording;
	struct batches *batches;
	struct tally *tally;
	struct auxtrace *aux;
	struct wall_clock *wall_clock; /* or NULL */
	struct scan_rules rules;
	size_t memory_limit; /* for records that wait for their turn */

	struct stitcher *stitcher; /* or NULL */

	struct scan scan;
	struct order timed, untimed;
	uint64_t round_limit; /* the next round delivers up to this time */
	piece_list slice;
	stamp_list serial_stamps, scratch;
	struct serial_samples samples;
	struct deferred deferred;
	struct aux_merge aux_merge;
	struct flow_merge flow_merge;
};

/* `sequencer` has its first eight members set. */
MUST_CHECK enum sift_status sequencer_run(struct sequencer *sequencer, struct sift_error *err);
/* The pool must be closed. */
void sequencer_free(struct sequencer *sequencer);
