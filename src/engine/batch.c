#include "engine/batch.h"

#include "base/parallel.h"
#include "engine/session.h"

/* Without text a batch is small, and many of them keep the workers fed while the sequencer reads and sorts a round. */
enum { BATCHES_PER_JOB = 4, BATCHES_WITHOUT_TEXT = 48 };
enum { LEAST_WEIGHT = 2 * 1024, MOST_WEIGHT = 96 * 1024, USUAL_TEXT_SIZE = 384 * 1024 };

static struct batch *batch_number(const struct ring *ring, uint64_t number)
{
	return &ring->batches[number % ring->size];
}

/* Called and returns with the lock held. */
static void run_next(struct ring *ring, uint32_t worker)
{
	struct batch *batch = batch_number(ring, ring->claimed++);
	pthread_mutex_unlock(&ring->lock);
	ring->run(ring->context, worker, batch);
	pthread_mutex_lock(&ring->lock);
	batch->finished = true;
	pthread_cond_signal(&ring->work_finished);
}

static void *work(void *argument)
{
	struct ring *ring = argument;
	pthread_mutex_lock(&ring->lock);
	uint32_t worker = ++ring->threads_started;
	while (!ring->closing) {
		if (ring->claimed < ring->submitted)
			run_next(ring, worker);
		else
			pthread_cond_wait(&ring->work_arrived, &ring->lock);
	}
	pthread_mutex_unlock(&ring->lock);
	return NULL;
}

enum sift_status ring_open(struct ring *ring, struct sift_error *err)
{
	ring->lock = (pthread_mutex_t)BUSY_LOCK;
	pthread_cond_init(&ring->work_arrived, NULL);
	pthread_cond_init(&ring->work_finished, NULL);
	bool writes_text = ring->consumer->output || ring->consumer->take;
	uint32_t least = writes_text ? BATCHES_PER_JOB : BATCHES_WITHOUT_TEXT;
	uint32_t size = ring->jobs == 1 ? 1 : MAX(ring->jobs * BATCHES_PER_JOB, least);
	ring->open = ring->batches = calloc(size, sizeof *ring->batches);
	TRY_ALLOC(ring->batches && vec_reserve(&ring->threads, ring->jobs), err);
	ring->size = size;
	ring->weight_limit = MOST_WEIGHT;
	return SIFT_OK;
}

static void empty_batch(struct batch *batch)
{
	vec_each(chunk, &batch->chunks)
		chunk_release(*chunk);
	vec_each(space, &batch->retired)
		space_release(*space);
	batch->items.count = batch->chunks.count = batch->retired.count = batch->weight = batch->text.size = 0;
	batch->finished = false;
	arena_reset(&batch->arena);
}

/* Works on batches while the oldest is not finished, if `wait` is set. Gives whether it is. */
static bool oldest_finished(struct ring *ring, bool wait)
{
	const struct batch *oldest = batch_number(ring, ring->completed);
	pthread_mutex_lock(&ring->lock);
	while (wait && !oldest->finished) {
		if (ring->claimed < ring->submitted)
			run_next(ring, 0);
		else
			pthread_cond_wait(&ring->work_finished, &ring->lock);
	}
	bool finished = oldest->finished;
	pthread_mutex_unlock(&ring->lock);
	return finished;
}

/* A stack of C++ names takes a hundred times the room of its record. Smaller batches keep such text in the cache. */
static size_t weight_limit_after(const struct batch *batch)
{
	uint64_t fitting =
		batch->text.size ? (uint64_t)batch->weight * USUAL_TEXT_SIZE / batch->text.size : MOST_WEIGHT;
	return (size_t)MIN(MAX(fitting, LEAST_WEIGHT), MOST_WEIGHT);
}

static enum sift_status complete(struct ring *ring, uint32_t may_remain, struct sift_error *err)
{
	const struct consumer *consumer = ring->consumer;
	while (ring->completed < ring->submitted &&
	       oldest_finished(ring, ring->submitted - ring->completed > may_remain)) {
		struct batch *batch = batch_number(ring, ring->completed++);
		if (consumer->output)
			out_append(consumer->output, &batch->text);
		else if (consumer->take && batch->status == SIFT_OK)
			batch->status = consumer->take(consumer->take_context, &batch->text, &batch->error);
		ring->weight_limit = weight_limit_after(batch);
		empty_batch(batch);
		if (batch->status != SIFT_OK) {
			*err = batch->error;
			return batch->status;
		}
		if (consumer->output && consumer->output->failure)
			return out_flush(consumer->output, err);
	}
	return SIFT_OK;
}

static enum sift_status submit(struct ring *ring, uint32_t may_remain, struct sift_error *err)
{
	uint64_t items = ring->open->first_item + ring->open->items.count;
	pthread_mutex_lock(&ring->lock);
	ring->submitted++;
	pthread_cond_signal(&ring->work_arrived);
	pthread_mutex_unlock(&ring->lock);

	/* Threads start as work arrives, so a small file starts none. One that cannot start is done without. */
	if (may_remain && ring->threads.count + 1 < ring->jobs)
		ring->threads.count += start_thread(&ring->threads.items[ring->threads.count], work, ring);
	TRY(complete(ring, may_remain, err));
	ring->open = batch_number(ring, ring->submitted);
	ring->open->first_item = items;
	return SIFT_OK;
}

enum sift_status ring_submit(struct ring *ring, struct sift_error *err)
{
	return submit(ring, ring->size - 1, err);
}

enum sift_status ring_drain(struct ring *ring, struct sift_error *err)
{
	return submit(ring, 0, err);
}

void ring_close(struct ring *ring)
{
	pthread_mutex_lock(&ring->lock);
	ring->closing = true;
	pthread_cond_broadcast(&ring->work_arrived);
	pthread_mutex_unlock(&ring->lock);
	vec_each(thread, &ring->threads)
		pthread_join(*thread, NULL);

	for (uint32_t i = 0; i < ring->size; i++) {
		struct batch *batch = &ring->batches[i];
		empty_batch(batch);
		vec_free(&batch->items);
		vec_free(&batch->chunks);
		vec_free(&batch->retired);
		arena_free(&batch->arena);
		out_free(&batch->text);
	}
	free(ring->batches);
	vec_free(&ring->threads);
	pthread_cond_destroy(&ring->work_arrived);
	pthread_cond_destroy(&ring->work_finished);
	pthread_mutex_destroy(&ring->lock);
}
