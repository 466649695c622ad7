#include "auxtrace/spe/queue.h"

#include <fcntl.h>

#include "base/io.h"

enum { WINDOW_SIZE = 64 * 1024 };

void spe_queue_init(struct spe_queue *queue, uint32_t index, int32_t cpu, int32_t tid)
{
	*queue = (struct spe_queue){ .index = index, .cpu = cpu, .tid = tid };
	queue->input = (struct spe_input){ cursor_over((struct span){ 0 }, false), .last = true };
	spe_decoder_init(&queue->decoder);
}

void spe_queue_free(struct spe_queue *queue)
{
	vec_free(&queue->buffers);
	free(TAKE(queue->window));
}

static void finish_buffer(struct spe_queue *queue)
{
	const struct spe_buffer *buffer = &queue->buffers.items[queue->buffers_done++];
	/* Only to save space, so a failure does no harm. */
	if (buffer->spooled)
		(void)!fallocate(buffer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer->position,
				 buffer->size);
	if (queue->buffers_done == queue->buffers.count)
		queue->buffers_done = queue->buffers.count = 0;
}

static enum sift_status read_window(struct spe_queue *queue, struct sift_error *err)
{
	struct spe_input *input = &queue->input;
	const struct spe_buffer *buffer = &queue->buffers.items[queue->buffers_done];
	uint64_t done = input->last ? 0 : input->offset + cursor_position(&input->bytes) - buffer->offset;
	size_t size = (size_t)MIN(buffer->size - done, (uint64_t)WINDOW_SIZE);

	if (!queue->window)
		queue->window = malloc(WINDOW_SIZE);
	TRY_ALLOC(queue->window, err);
	int64_t count = read_fully_at(buffer->fd, queue->window, size, buffer->position + done);
	if (count < 0)
		return fail_at(err, SIFT_IO, buffer->offset + done, "cannot read the trace: %m");
	if (!file_is_intact(buffer->watched, buffer->offset + done))
		count = 0;
	if (input->last)
		spe_decoder_start_buffer(&queue->decoder);
	*input = (struct spe_input){ .bytes = cursor_over((struct span){ queue->window, (size_t)count }, false),
				     .offset = buffer->offset + done,
				     .last = (size_t)count < size || done + size == buffer->size };
	if (input->last)
		finish_buffer(queue);
	return SIFT_OK;
}

enum sift_status spe_queue_advance(struct spe_queue *queue, struct sift_error *err)
{
	while (!(queue->waiting = spe_decode(&queue->decoder, &queue->input, &queue->next))) {
		if (!queue->buffers.count) {
			queue->input.bytes = cursor_over((struct span){ 0 }, false);
			free(TAKE(queue->window));
			return SIFT_OK;
		}
		TRY(read_window(queue, err));
	}
	queue->key = MAX(queue->key, queue->next.timestamp);
	return SIFT_OK;
}

static void rise(struct spe_queue **queues, size_t hole, struct spe_queue *queue)
{
	for (; hole && queues[(hole - 1) / 2]->key > queue->key; hole = (hole - 1) / 2)
		queues[hole] = queues[(hole - 1) / 2];
	queues[hole] = queue;
}

bool spe_heap_push(struct spe_heap *heap, struct spe_queue *queue)
{
	if (!vec_append(&heap->queues, queue))
		return false;
	rise(heap->queues.items, heap->queues.count - 1, queue);
	return true;
}

struct spe_queue *spe_heap_pop(struct spe_heap *heap)
{
	struct spe_queue **queues = heap->queues.items, *root = queues[0];
	size_t last = --heap->queues.count, hole = 0;
	for (size_t child = 1; child <= last; hole = child, child = 2 * hole + 1) {
		child += child < last && queues[child + 1]->key <= queues[child]->key;
		queues[hole] = queues[child];
	}
	if (hole != last)
		rise(queues, hole, queues[last]);
	return root;
}
