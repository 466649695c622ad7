/*
 * Work travels from the sequencer to the workers in batches. They are finished in any order but are retired in order,
 * which is when what they kept alive is released.
 */
#pragma once

#include "engine/block.h"
#include "engine/consumer.h"
#include "machine/machine.h"

struct item;
struct worker;

/* Shows an item to the consumer, as any number of visits. `visit` comes with the item's task, spaces and record. */
typedef enum sift_status item_visitor(struct worker *worker, const struct item *item, struct visit *visit,
				      struct sift_error *err);

/* A record with its thread. The sequencer makes those of serial records, and workers those of plain samples. */
struct item {
	item_visitor *show;
	const void *detail; /* for `show`; in the batch's arena, or NULL */
	struct record record;
	const struct event *event;
	const struct task *task;
	const struct space *user_space, *kernel_space;
	const char *cgroup;
	uint64_t carry;
	uint64_t most_visits; /* how far the sequence number goes on */
};

/* How things stood at some point of a batch. */
struct mark {
	uint64_t epoch, carry;
	size_t items;
};

/* Pieces with plain samples. It has a mark for its start, and one for after each of its serial records. */
struct slice {
	size_t first_piece, piece_count, first_mark;
	/* If its samples are not to be sorted: how many sequence numbers it takes, one for each piece and nanosecond.
	 */
	uint64_t spread, start_time;
};

struct batch {
	struct job job; /* first, as the pool points here */
	struct batches *owner;
	uint64_t number, first_visit, most_visits;
	size_t weight;
	VEC(struct item) items;
	VEC(struct slice) slices;
	piece_list pieces;
	VEC(struct mark) marks;
	struct arena arena;
	VEC(struct chunk *) chunks;
	space_versions retired;

	size_t text_size;
	enum sift_status status;
	struct sift_error error;
};

struct batches {
	struct pool *pool;
	struct machine *machine;
	const struct consumer *consumer;
	/* Sets the batch's status. `text` is NULL if the consumer writes none. */
	void (*run)(void *context, uint32_t worker, struct batch *batch, struct out *text);
	/* After each submission; false cancels the run. */
	bool (*goes_on)(void *context);
	void *context;

	struct batch *all, *open;
	uint32_t count;
	size_t weight_limit; /* at which the open one is to be submitted */
	bool in_slice;
	uint64_t carry; /* what the consumer's `follow` left */ /* or among other items that must stay in one batch */
	bool holds; /* nothing is submitted, and items keep their own copy of a record */
	uint64_t submitted, retired;
	struct ordered_text text;
};

/* `batches` has its first six members set. After a failure too, close the pool and then call batches_free(). */
MUST_CHECK enum sift_status batches_open(struct batches *batches, struct sift_error *err);
void batches_free(struct batches *batches);

/*
 * Appends an item to the open batch, for the caller to complete. `thread` may be NULL; `weight` is the work, in bytes
 * of a plain sample. The item and the batch's arena stay valid until the next call.
 */
MUST_CHECK enum sift_status batches_add_item(struct batches *batches, item_visitor *show, const struct record *record,
					     const struct live_thread *thread, size_t weight, struct item **added,
					     struct sift_error *err);
/* The same for samples that no record holds, of which there may be so many. */
MUST_CHECK enum sift_status batches_add_made_item(struct batches *batches, item_visitor *show, size_t weight,
						  uint64_t most_visits, struct item **added, struct sift_error *err);
/* The batch holds the pieces' blocks too. Follow with batches_mark() after each serial record, then end it. */
MUST_CHECK enum sift_status batches_begin_slice(struct batches *batches, const piece_list *pieces,
						struct sift_error *err);
MUST_CHECK bool batches_mark(struct batches *batches);
void batches_end_slice(struct batches *batches);

/* Ends the holding. `held` is zeroed, and gets the items and all that they and any earlier epoch need. */
void batches_take_held(struct batches *batches, struct batch *held);
MUST_CHECK enum sift_status batches_add_held_item(struct batches *batches, const struct item *item,
						  struct sift_error *err);
void batch_free(struct batches *batches, struct batch *batch);

/* Passes the open batch on if it has enough work. Reports the failure of an earlier batch, or of the output. */
MUST_CHECK enum sift_status batches_submit_if_full(struct batches *batches, struct sift_error *err);
/* Passes it on in any case, and waits until no worker has anything left to do. */
MUST_CHECK enum sift_status batches_drain(struct batches *batches, struct sift_error *err);
