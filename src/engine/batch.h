/*
 * Work travels from the sequencer to the workers in batches, through a ring. Batches are finished in any order but
 * leave the ring in order, which is when their text is written and what they kept alive is released.
 */
#pragma once

#include <pthread.h>

#include "base/out.h"
#include "file/read/stream.h"
#include "machine/space.h"
#include "resolve/visit.h"

struct consumer;
struct item;
struct worker;

/* Shows an item to the consumer, as any number of visits. `visit` comes with the item's task, spaces and record. */
typedef enum sift_status item_visitor(struct worker *worker, const struct item *item, struct visit *visit,
				      struct sift_error *err);

struct item {
	item_visitor *show;
	const void *detail; /* for `show`; in the batch's arena, or NULL */
	struct record record;
	const struct event *event;
	const struct task *task;
	const struct space *user_space, *kernel_space;
	const char *cgroup;
	uint64_t carry;
};

struct batch {
	VEC(struct item) items;
	uint64_t first_item; /* how many came before */
	size_t weight;
	struct arena arena;
	VEC(struct chunk *) chunks;
	VEC(struct space *) retired;

	struct out text;
	enum sift_status status;
	struct sift_error error;
	bool finished;
};

/* Runs a batch and sets its text and status. Worker 0 is the sequencer's own thread. */
typedef void batch_runner(void *context, uint32_t worker, struct batch *batch);

struct ring {
	batch_runner *run;
	void *context;
	const struct consumer *consumer; /* for its output */
	uint32_t jobs;

	struct batch *batches;
	uint32_t size;
	struct batch *open;  /* the one being filled */
	size_t weight_limit; /* at which it is to be submitted */
	/* Counts of batches so far. */
	uint64_t submitted, claimed, completed;

	pthread_mutex_t lock;
	pthread_cond_t work_arrived, work_finished;
	VEC(pthread_t) threads;
	uint32_t threads_started;
	bool closing;
};

/* `ring` has its first four members set. Call ring_close() after a failure too. */
MUST_CHECK enum sift_status ring_open(struct ring *ring, struct sift_error *err);
void ring_close(struct ring *ring);

/* Passes the open batch on and opens the next. Reports the failure of an earlier batch, or of the output. */
MUST_CHECK enum sift_status ring_submit(struct ring *ring, struct sift_error *err);
/* The same, and waits until no worker has anything left to do. */
MUST_CHECK enum sift_status ring_drain(struct ring *ring, struct sift_error *err);
