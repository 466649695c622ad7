/* The part of a session's run that depends on the order of the records. It runs on the caller's thread. */
#pragma once

#include "engine/order.h"
#include "engine/spe_source.h"
#include "engine/worker.h"
#include "machine/machine.h"

struct sequencer {
	struct recording *recording;
	const struct session_options *options;
	const struct consumer *consumer;
	struct machine *machine;
	struct tally *tally;
	struct trace *trace;

	struct ring ring;
	struct order order;
	uint64_t round_limit; /* the next round delivers up to this time */

	struct table last_reads;   /* counter values, by id and tid */
	struct table held_by_tid;  /* samples that wait for their deferred call chain */
	uint64_t held, held_total; /* how many do now, and have so far */
};

/* `sequencer` has its first six members set, and its ring open. */
MUST_CHECK enum sift_status sequencer_run(struct sequencer *sequencer, struct sift_error *err);
void sequencer_free(struct sequencer *sequencer);

/*
 * Appends an item to the open batch, for the caller to complete. `thread` may be NULL; `weight` is the work, in bytes
 * of a plain sample. The item and the batch's arena stay valid until the next call.
 */
MUST_CHECK enum sift_status sequencer_add_item(struct sequencer *sequencer, item_visitor *show,
					       const struct record *record, const struct live_thread *thread,
					       size_t weight, struct item **added, struct sift_error *err);
/* NULL when memory runs out. */
struct event_tally *sequencer_event_tally(struct sequencer *sequencer, const struct event *event);

/* samples.c: from a SAMPLE record to the items for it. `deferred` is the rest of its call chain, or NULL. */
MUST_CHECK enum sift_status sequence_sample(struct sequencer *sequencer, const struct timed_record *timed,
					    const struct words *deferred, struct sift_error *err);
/* The same for a consumer that wants raw samples. Deferred call chains stay apart. */
MUST_CHECK enum sift_status sequence_raw_sample(struct sequencer *sequencer, const struct timed_record *timed,
						struct sift_error *err);

/* deferred.c: holds a sample if its call chain ends in a cookie, else passes it to sequence_sample(). */
MUST_CHECK enum sift_status defer_sample(struct sequencer *sequencer, const struct timed_record *timed,
					 struct sift_error *err);
/* Passes on the samples that wait for this CALLCHAIN_DEFERRED record. */
MUST_CHECK enum sift_status resume_deferred(struct sequencer *sequencer, const struct timed_record *timed,
					    struct sift_error *err);
/* Passes on all that still wait, as they are. */
MUST_CHECK enum sift_status abandon_deferred(struct sequencer *sequencer, struct sift_error *err);
void deferred_free(struct sequencer *sequencer);
