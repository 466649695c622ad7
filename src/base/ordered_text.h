/*
 * Text that is made in numbered pieces on several threads, and written in their order. Whichever thread finishes the
 * piece that is due does the writing, so it runs beside all other work.
 */
#pragma once

#include <pthread.h>

#include "base/out.h"

/* Never runs twice at once. */
typedef enum sift_status text_sink(void *context, const struct out *text, struct sift_error *err);
/* Its context is a struct out. */
text_sink append_to_out;

struct ordered_text {
	text_sink *sink;
	void *context;
	struct text_piece *pieces;    /* a few for each worker, which so stay in its cache */
	struct text_piece **finished; /* by number, modulo `window` */
	size_t piece_count, window;

	pthread_mutex_t lock;
	pthread_cond_t piece_freed;
	uint64_t written;
	bool writing, ended;
	enum sift_status status;
	struct sift_error error;
};

/* False when memory runs out. Close it then too. */
MUST_CHECK bool ordered_text_open(struct ordered_text *ordered, uint32_t jobs, text_sink *sink, void *context);
void ordered_text_close(struct ordered_text *ordered);
/* An empty text for the worker's next piece. Pieces must be begun in the order of their numbers. */
struct out *ordered_text_begin(struct ordered_text *ordered, uint32_t worker);
/* Nothing is written after a `last` piece. Once the calls for all earlier pieces have returned, this one is written. */
void ordered_text_finish(struct ordered_text *ordered, struct out *text, uint64_t number, bool last);
/* The sink's failure, if it has failed. */
MUST_CHECK enum sift_status ordered_text_check(struct ordered_text *ordered, struct sift_error *err);

/* `text` starts empty and does not drain. `worker` is as in parallel_for(). */
typedef void piece_writer(void *context, size_t piece, uint32_t worker, struct out *text);

/* All of the above for a known number of pieces. Stops early once `out` has failed. */
void write_in_order(struct out *out, uint32_t jobs, size_t count, piece_writer *write_piece, void *context);
