/* What happens to an item on a worker thread: it is parsed, resolved, filtered and shown to the consumer. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"
#include "resolve/resolver.h"

/* An item may yield this many visits that each have their own sequence number. */
enum { VISITS_PER_ITEM = 1 << 20 };

struct worker {
	const struct consumer *consumer;
	const struct filter *filter; /* or NULL */
	void *state;		     /* the consumer's */
	struct out *text;	     /* the current batch's */

	const struct task *last_task;
	uint8_t last_task_filtered;
	uint64_t samples;
	VEC(uint64_t) unnamed_samples; /* by object id */
	VEC(uint8_t) linkages;	       /* by frame id: an enum spe_linkage plus one */
	struct resolver resolver;
};

/* What the sequencer changes in a recorded sample: the `detail` of show_sample(). */
struct amendment {
	const struct event *event; /* that a value of a group read belongs to, or NULL */
	uint64_t id, period;	   /* with `event` */
	struct words chain;	   /* joined with its deferred part, or empty */
};

void amend_sample(const struct amendment *amendment, const struct event **event, struct sample *sample);

item_visitor show_sample, show_record, show_record_and_sample;

void worker_run(struct worker *worker, struct batch *batch);
/* For showers. `visit` has its event and sample, and may have its frame. Its sequence number is advanced. */
MUST_CHECK enum sift_status worker_deliver_sample(struct worker *worker, struct visit *visit, struct sift_error *err);
void worker_free(struct worker *worker);
