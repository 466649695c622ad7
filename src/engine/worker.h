/* What happens to an item on a worker thread: it is parsed, resolved, filtered and shown to the consumer. */
#pragma once

#include "engine/batch.h"
#include "resolve/filter.h"
#include "resolve/resolver.h"

/* A serial record, with what the sequencer has read of it. */
struct timed_record {
	struct record record;
	const struct event *event;
	struct record_stamp stamp;
};

struct worker {
	const struct consumer *consumer;
	const struct filter *filter; /* or NULL */
	void *state;		     /* the consumer's */
	struct out *text;	     /* the current batch's */

	const struct task *last_task;
	uint8_t last_task_filtered;
	uint64_t samples;
	VEC(uint64_t) unnamed_samples; /* by object id */
	VEC(uint64_t) event_samples;   /* by event index: those that the sequencer has not counted */
	VEC(uint32_t) instructions;    /* by frame id, as far as a trace has asked for them */
	struct history_reader threads;
	stamp_list stamps, scratch;
	uint64_t next_sequence;
	struct visit visit;
	const struct event *parsed_event; /* of its sample, if nothing else has touched that */
	struct resolver resolver;
};

/* What the sequencer changes in a recorded sample: the `detail` of show_sample(). */
struct amendment {
	const struct event *event; /* that a value of a group read belongs to, or NULL */
	uint64_t id, period;	   /* with `event` */
	struct words chain;	   /* joined with its deferred part, or empty */
	struct words open_calls;   /* the entries of its branch stack with those stitched on, or empty */
};

void amend_sample(const struct amendment *amendment, const struct event **event, struct sample *sample);

item_visitor show_sample, show_record;

/* `text` may be NULL. */
void worker_run(struct worker *worker, struct batch *batch, struct out *text);
/* For item visitors. `visit` has its event and sample, and may have its frame. Its sequence number is advanced. */
MUST_CHECK enum sift_status worker_deliver_sample(struct worker *worker, struct visit *visit, struct sift_error *err);
void worker_free(struct worker *worker);
