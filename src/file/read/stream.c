#include "file/read/stream.h"

#include <errno.h>

/* Room for several of the largest records, yet small enough to stay in the cache until a worker gets to it. */
enum { CHUNK_SIZE = 256 * 1024, SMALL_READ = 8 * 1024 };

struct chunk *chunk_of_its_own(size_t capacity)
{
	struct chunk *chunk = malloc(sizeof *chunk + capacity);
	if (chunk)
		*chunk = (struct chunk){ .users = 1, .capacity = capacity };
	return chunk;
}

static struct chunk *chunk_new(struct chunk_pool *pool, size_t capacity)
{
	if (capacity != CHUNK_SIZE)
		return chunk_of_its_own(capacity);
	pthread_mutex_lock(&pool->lock);
	struct chunk *chunk = pool->spare;
	pool->spare = chunk ? chunk->next_spare : NULL;
	pthread_mutex_unlock(&pool->lock);
	chunk = chunk ?: chunk_of_its_own(capacity);
	if (chunk)
		*chunk = (struct chunk){ .pool = pool, .users = 1, .capacity = capacity };
	return chunk;
}

void chunk_recycle(struct chunk *chunk)
{
	struct chunk_pool *pool = chunk->pool;
	if (!pool) {
		free(chunk);
		return;
	}
	pthread_mutex_lock(&pool->lock);
	chunk->next_spare = pool->spare;
	pool->spare = chunk;
	pthread_mutex_unlock(&pool->lock);
}

void chunk_pool_free(struct chunk_pool *pool)
{
	while (pool->spare) {
		struct chunk *chunk = pool->spare;
		pool->spare = chunk->next_spare;
		free(chunk);
	}
}

static enum sift_status after_read(const struct stream *stream, ssize_t count, size_t *filled, struct sift_error *err)
{
	if (count < 0)
		return fail_at(err, SIFT_IO, stream->offset + stream->ready.size, "cannot read: %m");
	*filled = (size_t)count;
	return SIFT_OK;
}

static enum sift_status read_range(struct stream *stream, uint8_t *buffer, size_t room, size_t *filled,
				   struct sift_error *err)
{
	uint64_t position = stream->offset + stream->ready.size;
	size_t size = (size_t)MIN(room, stream->end - position);
	if (stream->likely_end)
		size = (size_t)MIN(size, MAX(stream->likely_end, position) - position + SMALL_READ);
	ssize_t count = TEMP_FAILURE_RETRY(pread(stream->fd, buffer, size, (off_t)position));
	return after_read(stream, count < 0 || !size || file_is_intact(stream->watched, position) ? count : 0, filled,
			  err);
}

static enum sift_status read_pipe(struct stream *stream, uint8_t *buffer, size_t room, size_t *filled,
				  struct sift_error *err)
{
	return after_read(stream, TEMP_FAILURE_RETRY(read(stream->fd, buffer, room)), filled, err);
}

struct stream stream_of_range(struct chunk_pool *pool, int fd, uint64_t start, uint64_t end)
{
	return (struct stream){ .pool = pool, .source = read_range, .fd = fd, .offset = start, .end = MAX(start, end) };
}

struct stream stream_of_pipe(struct chunk_pool *pool, int fd)
{
	return (struct stream){ .pool = pool, .source = read_pipe, .fd = fd };
}

bool stream_is_file(const struct stream *stream)
{
	return stream->source == read_range;
}

void stream_close(struct stream *stream)
{
	chunk_release(TAKE(stream->chunk));
	stream->ready = (struct span){ 0 };
}

/* A large size is approached in steps, so that a false one costs no more memory than there is data. */
static bool move_to_new_chunk(struct stream *stream, size_t wanted)
{
	size_t capacity = MIN(wanted, stream->ready.size * 4);
	struct chunk *chunk = chunk_new(stream->pool, MAX(capacity, (size_t)CHUNK_SIZE));
	if (!chunk)
		return false;
	chunk->size = stream->ready.size;
	if (chunk->size)
		memcpy(chunk->data, stream->ready.data, chunk->size);
	chunk_release(stream->chunk);
	stream->chunk = chunk;
	stream->ready.data = chunk->data;
	return true;
}

enum sift_status stream_fill(struct stream *stream, size_t size, struct sift_error *err)
{
	while (stream->ready.size < size) {
		if (!stream->chunk || stream->chunk->size == stream->chunk->capacity)
			TRY_ALLOC(move_to_new_chunk(stream, size), err);
		struct chunk *chunk = stream->chunk;
		size_t filled = 0;
		TRY(stream->source(stream, chunk->data + chunk->size, chunk->capacity - chunk->size, &filled, err));
		if (filled == 0)
			break;
		chunk->size += filled;
		stream->ready.size += filled;
	}
	return SIFT_OK;
}
