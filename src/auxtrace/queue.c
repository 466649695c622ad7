#include "auxtrace/queue.h"

#include <fcntl.h>

#include "base/io.h"

enum { WINDOW_SIZE = 64 * 1024 };

void aux_queue_free(struct aux_queue *queue)
{
	chunk_release(queue->page.chunk);
	chunk_release(queue->coming.chunk);
	vec_free(&queue->buffers);
	free(queue->window);
	free(queue->error);
}

bool aux_queue_add_buffer(struct aux_queue *queue, struct pool *pool, struct aux_buffer buffer)
{
	if (queue->coming.chunk)
		pool_wait(pool, &queue->job);
	return vec_append(&queue->buffers, buffer);
}

static void finish_buffer(struct aux_queue *queue)
{
	const struct aux_buffer *buffer = &queue->buffers.items[queue->buffers_done++];
	/* Only to save space, so a failure does no harm. */
	if (buffer->spooled)
		(void)!fallocate(buffer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer->position,
				 buffer->size);
	if (queue->buffers_done == queue->buffers.count)
		queue->buffers_done = queue->buffers.count = 0;
}

static enum sift_status read_window(struct aux_queue *queue, struct sift_error *err)
{
	struct aux_input *input = &queue->input;
	const struct aux_buffer *buffer = &queue->buffers.items[queue->buffers_done];
	bool first = input->last || !queue->window;
	uint64_t done = first ? 0 : input->offset + cursor_position(&input->bytes) - buffer->offset;
	size_t size = (size_t)MIN(buffer->size - done, (uint64_t)WINDOW_SIZE);

	if (!queue->window)
		queue->window = malloc(WINDOW_SIZE);
	TRY_ALLOC(queue->window, err);
	int64_t count = read_fully_at(buffer->fd, queue->window, size, buffer->position + done);
	if (count < 0)
		return fail_at(err, SIFT_IO, buffer->offset + done, "cannot read the trace: %m");
	if (!file_is_intact(buffer->watched, buffer->offset + done))
		count = 0;
	*input = (struct aux_input){ cursor_over((struct span){ queue->window, (size_t)count }, false),
				     buffer->offset + done, first,
				     .last = (size_t)count < size || done + size == buffer->size };
	if (input->last)
		finish_buffer(queue);
	return SIFT_OK;
}

static enum sift_status fill_page(struct aux_queue *queue, struct aux_page *page, struct sift_error *err)
{
	const struct aux_decoder *decoder = queue->decoder;
	for (;;) {
		if (queue->window)
			page->count += (uint32_t)decoder->decode(
				queue->trace, queue->stream, &queue->input, page->records + page->count,
				page->payloads + page->count * decoder->payload_size, page->room - page->count);
		if (page->count == page->room)
			return SIFT_OK;
		if (!queue->buffers.count) {
			free(TAKE(queue->window));
			return SIFT_OK;
		}
		TRY(read_window(queue, err));
	}
}

static void decode_page(struct job *job, uint32_t worker)
{
	struct aux_queue *queue = (struct aux_queue *)job;
	struct sift_error err;
	(void)worker;
	queue->status = fill_page(queue, &queue->coming, &err);
	if (queue->status != SIFT_OK && (queue->error = malloc(sizeof err)))
		*queue->error = err;
}

bool aux_queue_decode_ahead(struct aux_queue *queue, struct pool *pool, uint32_t room)
{
	if (queue->coming.chunk || (!queue->window && !queue->buffers.count))
		return true;
	struct chunk *chunk = chunk_of_its_own(room * (sizeof(struct aux_record) + queue->decoder->payload_size));
	if (!chunk)
		return false;
	queue->coming = (struct aux_page){ chunk, (struct aux_record *)chunk->data,
					   chunk->data + room * sizeof(struct aux_record), 0, room };
	queue->job.run = decode_page;
	pool_submit(pool, &queue->job, URGENT);
	return true;
}

enum sift_status aux_queue_turn_page(struct aux_queue *queue, struct pool *pool, uint32_t room, struct sift_error *err)
{
	queue->page = (struct aux_page){ 0 };
	queue->next = 0;
	for (;;) {
		TRY_ALLOC(aux_queue_decode_ahead(queue, pool, room), err);
		if (queue->page.count || !queue->coming.chunk)
			return SIFT_OK;
		pool_wait(pool, &queue->job);
		if (queue->status != SIFT_OK) {
			TRY_ALLOC(queue->error, err);
			*err = *queue->error;
			return queue->status;
		}
		if (queue->coming.count)
			queue->page = queue->coming;
		else
			chunk_release(queue->coming.chunk);
		queue->coming.chunk = NULL;
	}
}

static void rise(struct aux_queue **queues, size_t hole, struct aux_queue *queue)
{
	for (; hole && queues[(hole - 1) / 2]->key > queue->key; hole = (hole - 1) / 2)
		queues[hole] = queues[(hole - 1) / 2];
	queues[hole] = queue;
}

bool aux_heap_push(struct aux_heap *heap, struct aux_queue *queue)
{
	if (!vec_append(&heap->queues, queue))
		return false;
	rise(heap->queues.items, heap->queues.count - 1, queue);
	return true;
}

struct aux_queue *aux_heap_pop(struct aux_heap *heap)
{
	struct aux_queue **queues = heap->queues.items, *root = queues[0];
	size_t last = --heap->queues.count, hole = 0;
	for (size_t child = 1; child <= last; hole = child, child = 2 * hole + 1) {
		child += child < last && queues[child + 1]->key <= queues[child]->key;
		queues[hole] = queues[child];
	}
	if (hole != last)
		rise(queues, hole, queues[last]);
	return root;
}
