/*
 * Bytes from any source, buffered in chunks that outlive the reading of them. Reading, not mapping, gives files, pipes
 * and compressed data one path, keeps memory flat, and makes a file that shrinks merely short.
 *
 * One thread at a time may hold and release a chunk; the counts are not atomic.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "file/read/watched_file.h"

struct chunk {
	struct chunk_pool *pool;
	struct chunk *next_spare;
	size_t users, size, capacity;
	uint8_t data[];
};

/* Zeroed, it is empty. It must outlive its chunks. */
struct chunk_pool {
	pthread_mutex_t lock;
	struct chunk *spare;
};

/* One that belongs to no pool, held once. NULL when memory runs out. */
struct chunk *chunk_of_its_own(size_t capacity);
void chunk_recycle(struct chunk *chunk);
void chunk_pool_free(struct chunk_pool *pool);

/* Both take NULL, for bytes that live elsewhere. */
static inline void chunk_hold(struct chunk *chunk)
{
	if (chunk)
		chunk->users++;
}

static inline void chunk_release(struct chunk *chunk)
{
	if (chunk && --chunk->users == 0)
		chunk_recycle(chunk);
}

struct stream;
/* Gives up to `room` bytes, and 0 if there are none for now. */
typedef enum sift_status stream_source(struct stream *stream, uint8_t *buffer, size_t room, size_t *filled,
				       struct sift_error *err);

struct stream {
	struct chunk_pool *pool;
	stream_source *source;
	void *context;		      /* for a source of the caller's own */
	int fd;			      /* not the stream's to close */
	struct watched_file *watched; /* or NULL */
	uint64_t offset;	      /* of the next byte to take */
	uint64_t end;		      /* of a file's range */
	uint64_t likely_end;	      /* past this, little is read at a time; 0 if there is no such place */

	struct chunk *chunk;
	struct span ready; /* read but not yet taken; it lies in `chunk` */
};

struct stream stream_of_range(struct chunk_pool *pool, int fd, uint64_t start, uint64_t end);
struct stream stream_of_pipe(struct chunk_pool *pool, int fd);
/* Whether its bytes can be read at any offset. */
bool stream_is_file(const struct stream *stream);
void stream_close(struct stream *stream);

MUST_CHECK enum sift_status stream_fill(struct stream *stream, size_t size, struct sift_error *err);

/* Makes `size` bytes ready, or all that the source has. */
static inline MUST_CHECK enum sift_status stream_want(struct stream *stream, size_t size, struct sift_error *err)
{
	return LIKELY(stream->ready.size >= size) ? SIFT_OK : stream_fill(stream, size, err);
}

/* Takes ready bytes. They stay valid until more are wanted, or for as long as their chunk is held. */
static inline void stream_take(struct stream *stream, size_t size)
{
	stream->ready.data += size;
	stream->ready.size -= size;
	stream->offset += size;
}
