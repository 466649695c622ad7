/* One recording on its way out. It counts what passes, and shows the maps to `binaries`. */
#pragma once

#include "live/counters/counters.h"
#include "live/record/binaries.h"
#include "live/record/destination.h"
#include "live/record/unwinder.h"

/* In milliseconds. A round at least this often also limits what a recorder that is killed can lose. */
enum { ROUND_TIME = 500, SWEEP_TIME = 10 };

struct output_tally {
	uint64_t samples, lost, truncated_traces, throttles;
};

struct output {
	const struct plan *plan;
	struct host host; /* with an arena that ends when the recording does */
	struct destination destination;
	VEC(struct writer_event) events, file_events;
	struct writer *file;
	struct writer *writer; /* the file, or else the unwinder's pipe */
	struct unwinder unwinder;
	uint64_t trace_bytes;
	bool round_open;

	pthread_mutex_t lock; /* for what follows, while there are drainers */
	struct output_tally tally;
	uint64_t first_time, last_time;
	struct binaries binaries;
};

/* `output` is zeroed. For a named pipe this waits for a reader. */
MUST_CHECK enum sift_status output_open(struct output *output, const struct plan *plan, struct sift_error *err);
/* Writes the header. */
MUST_CHECK enum sift_status output_start(struct output *output, const struct counters *counters,
					 struct sift_error *err);
/* Takes whole records out of `records`. */
MUST_CHECK enum sift_status output_put(struct output *output, struct out *records, struct sift_error *err);
/* The same into a part of the directory, on any thread. */
MUST_CHECK enum sift_status output_put_in_part(struct output *output, struct writer *part, struct out *records,
					       struct sift_error *err);
/* Shows the maps that wait in a ring to `binaries`, on any thread: a container may be gone by the end of the round. */
void output_peek_at_maps(struct output *output, struct ring *ring);
/* Takes a piece of trace out of `trace`. */
MUST_CHECK enum sift_status output_put_trace(struct output *output, struct aux_piece piece, struct out *trace,
					     struct sift_error *err);
/* Promises that no later record is older than the last round's. */
void output_end_round(struct output *output);
/* Writes the features. That is worth a try even after a write has failed. */
MUST_CHECK enum sift_status output_finish(struct output *output, struct sift_error *err);

void output_free(struct output *output);
