/* The kernel may leave the user part of a call chain until the thread returns to user space. Samples wait for it. */
#pragma once

#include "engine/samples.h"

/* Zeroed but for `samples`, it is empty. */
struct deferred {
	struct serial_samples *samples;
	struct table held_by_tid;
	uint64_t held, held_total; /* how many wait now, and have so far */
};

/* Holds a sample if its call chain ends in a cookie, else passes it to sequence_sample(). */
MUST_CHECK enum sift_status defer_sample(struct deferred *waiting, const struct timed_record *timed,
					 struct sift_error *err);
/* Passes on the samples that wait for this CALLCHAIN_DEFERRED record. */
MUST_CHECK enum sift_status resume_deferred(struct deferred *waiting, const struct timed_record *timed,
					    struct sift_error *err);
/* Passes on all that still wait, as they are. */
MUST_CHECK enum sift_status abandon_deferred(struct deferred *waiting, struct sift_error *err);
void deferred_free(struct deferred *waiting);
