/* Where the recording goes. On the way it counts what passes, and shows the maps to `binaries`. */
#pragma once

#include "base/interner.h"
#include "file/write/writer.h"
#include "live/counters/counters.h"
#include "live/record/binaries.h"
#include "live/record/destination.h"

struct output {
	const struct plan *plan;
	struct destination destination;
	struct writer *writer;
	VEC(struct writer_event) events;

	uint64_t samples, lost, trace_bytes, truncated_traces, throttles;
	uint64_t first_time, last_time;
	bool round_open;
	struct binaries binaries;
};

/* For a named pipe this waits for a reader. */
MUST_CHECK enum sift_status output_open(struct output *output, const struct plan *plan, struct sift_error *err);
/* Writes the header. */
MUST_CHECK enum sift_status output_start(struct output *output, const struct counters *counters,
					 struct sift_error *err);
/* Takes whole records out of `records`. */
MUST_CHECK enum sift_status output_put(struct output *output, struct out *records, struct sift_error *err);
/* Takes a piece of trace out of `trace`. */
MUST_CHECK enum sift_status output_put_trace(struct output *output, struct aux_piece piece, struct out *trace,
					     struct sift_error *err);
MUST_CHECK enum sift_status output_end_round(struct output *output, struct sift_error *err);
/* Writes the features. That is worth a try even after a write has failed. */
MUST_CHECK enum sift_status output_finish(struct output *output, struct sift_error *err);

void output_free(struct output *output);
