/* Samples that the sequencer must parse itself, because their meaning depends on the records before them. */
#pragma once

#include "engine/stitcher.h"
#include "engine/worker.h"

/* Zeroed but for its first four members, it is at the start. */
struct serial_samples {
	const struct recording *recording;
	struct batches *batches;
	struct tally *tally;
	struct stitcher *stitcher; /* or NULL */
	struct table last_reads;   /* counter values, by id and tid */
};

/* From a SAMPLE record to the items for it. `deferred` is the rest of its call chain, or NULL. */
MUST_CHECK enum sift_status sequence_sample(struct serial_samples *samples, const struct timed_record *timed,
					    const struct words *deferred, struct sift_error *err);
/* The same for a consumer that wants raw samples. Deferred call chains stay apart. */
MUST_CHECK enum sift_status sequence_raw_sample(struct serial_samples *samples, const struct timed_record *timed,
						struct sift_error *err);
/* NULL when memory runs out. */
struct event_tally *event_tally_of(struct tally *tally, const struct event *event);
