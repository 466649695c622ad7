/*
 * An Arrow stream over the engine, which pushes. A thread of the stream's own runs the session, and waits whenever the
 * consumer is a few batches behind.
 */
#pragma once

#include "api/recording.h"
#include "export/arrow/arrow.h"

enum { BATCHES_AHEAD = 2 };

/* It is the first member of a struct for the kind of table, which is freed with it. */
struct stream_source {
	struct sift_recording *handle;
	struct arrow_table table;
	enum sift_status (*fill)(struct stream_source *source, struct sift_error *err); /* on the stream's thread */
	void (*clean_up)(struct stream_source *source);					/* may be NULL */

	atomic_uint users; /* the consumer and the thread */
	bool is_live;	   /* the thread may wait for a pipe's writer for ever */
	bool started;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct ArrowArray waiting[BATCHES_AHEAD];
	uint64_t made, taken;
	bool ended;
	enum sift_status status;
	struct sift_error error;
	const char *last_error;
};

/* `size` is that of the whole struct, which is zeroed. NULL when memory runs out. */
void *stream_source_new(struct sift_recording *handle, size_t size);
/* Makes the stream if `status` is SIFT_OK, else frees the source. Gives `status`. */
enum sift_status stream_source_publish(struct stream_source *source, enum sift_status status,
				       struct ArrowArrayStream *stream);
