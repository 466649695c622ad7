/*
 * An instruction trace within a run. To follow it anywhere, a decoder must know the maps of that time, so the other
 * records are all applied first, and what they show the consumer is held back. The streams are then decoded, and are
 * merged by time with each other and with those items.
 */
#pragma once

#include "auxtrace/flow/stream.h"
#include "engine/auxtrace.h"
#include "engine/flow_gaps.h"
#include "engine/flow_samples.h"
#include "engine/flow_timeline.h"

/* Zeroed but for its first two members, it is at the start. */
struct flow_merge {
	struct auxtrace *aux;
	struct batches *batches;
	uint64_t now;	    /* of the last record, by the trace's counter */
	struct table exits; /* by tid, if there are no times */
	struct flow_timeline timeline;
	struct batch held;
	dated_values held_counts; /* how many items are due at each time */
	size_t held_shown, next_count;

	struct flow_workshop workshop;
	struct timeline_reader *readers; /* one for each worker, and one for the merging */
	struct merged_stream *streams;
	size_t stream_count;
	struct flow_synthesis synthesis;
	struct table threads;
	struct flow_gaps gaps;
	struct arena arena;
};

/* Before a kernel record takes effect. */
MUST_CHECK enum sift_status flow_merge_reach(struct flow_merge *merge, const struct timed_record *timed,
					     struct sift_error *err);
/* After the last record: delivers everything. */
MUST_CHECK enum sift_status flow_merge_finish(struct flow_merge *merge, struct sift_error *err);
/* The pool must be closed. */
void flow_merge_free(struct flow_merge *merge);
