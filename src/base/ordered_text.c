#include "base/ordered_text.h"

#include <errno.h>

#include "base/parallel.h"

/* A thread goes on to its next piece without waiting for its turn, since waking it may take longer than a piece. */
enum { PLACES_PER_JOB = 4 };

struct place {
	struct out text;
	bool finished;
	char cache_line_gap[64];
};

struct queue {
	struct out *out;
	piece_writer *write_piece;
	void *context;
	struct place *places;
	size_t place_count;

	pthread_mutex_t lock;
	pthread_cond_t place_freed;
	size_t written;
	bool writing, failed;
};

/* Called and returns with the lock held. */
static void write_finished(struct queue *queue)
{
	queue->writing = true;
	for (struct place *next; (next = &queue->places[queue->written % queue->place_count])->finished;) {
		pthread_mutex_unlock(&queue->lock);
		out_append(queue->out, &next->text);
		next->text.size = 0;
		pthread_mutex_lock(&queue->lock);
		next->finished = false;
		queue->failed = queue->out->failure;
		queue->written++;
		pthread_cond_broadcast(&queue->place_freed);
	}
	queue->writing = false;
}

static bool make_piece(void *context, size_t piece, uint32_t worker)
{
	struct queue *queue = context;
	struct place *place = &queue->places[piece % queue->place_count];
	pthread_mutex_lock(&queue->lock);
	while (piece >= queue->written + queue->place_count)
		pthread_cond_wait(&queue->place_freed, &queue->lock);
	pthread_mutex_unlock(&queue->lock);

	queue->write_piece(queue->context, piece, worker, &place->text);

	pthread_mutex_lock(&queue->lock);
	place->finished = true;
	if (!queue->writing)
		write_finished(queue);
	bool failed = queue->failed;
	pthread_mutex_unlock(&queue->lock);
	return !failed;
}

void write_in_order(struct out *out, uint32_t jobs, size_t count, piece_writer *write_piece, void *context)
{
	size_t place_count = jobs > 1 ? (size_t)jobs * PLACES_PER_JOB : 1;
	AUTO_FREE struct place *places = calloc(place_count, sizeof *places);
	if (!places) {
		out->failure = ENOMEM;
		return;
	}
	struct queue queue = { out, write_piece, context, places, place_count, BUSY_LOCK, PTHREAD_COND_INITIALIZER };
	(void)!parallel_for(jobs, count, make_piece, &queue);
	for (size_t i = 0; i < place_count; i++)
		out_free(&places[i].text);
}
