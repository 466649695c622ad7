#include "base/ordered_text.h"

#include <errno.h>

#include "base/parallel.h"

/* A thread goes on to its next piece without waiting for its turn, since waking it may take longer than a piece. */
enum { PLACES_PER_JOB = 4 };

/* Each belongs to one thread, and so stays in its cache. */
struct place {
	struct out text;
	bool taken;
	char cache_line_gap[CACHE_LINE];
};

struct queue {
	struct out *out;
	piece_writer *write_piece;
	void *context;
	struct place *places;
	struct place **finished; /* a ring, by piece */
	size_t ring_size;

	pthread_mutex_t lock;
	pthread_cond_t place_freed;
	size_t written;
	bool writing, failed;
};

/* Called and returns with the lock held. */
static void write_finished(struct queue *queue)
{
	queue->writing = true;
	for (struct place *next; (next = TAKE(queue->finished[queue->written % queue->ring_size]));) {
		pthread_mutex_unlock(&queue->lock);
		out_append(queue->out, &next->text);
		next->text.size = 0;
		pthread_mutex_lock(&queue->lock);
		next->taken = false;
		queue->failed = queue->out->failure;
		queue->written++;
		pthread_cond_broadcast(&queue->place_freed);
	}
	queue->writing = false;
}

static struct place *take_place(struct queue *queue, uint32_t worker)
{
	struct place *first = &queue->places[(size_t)worker * PLACES_PER_JOB], *place = first;
	pthread_mutex_lock(&queue->lock);
	while (place->taken) {
		if (++place == first + PLACES_PER_JOB) {
			pthread_cond_wait(&queue->place_freed, &queue->lock);
			place = first;
		}
	}
	place->taken = true;
	pthread_mutex_unlock(&queue->lock);
	return place;
}

static bool make_piece(void *context, size_t piece, uint32_t worker)
{
	struct queue *queue = context;
	struct place *place = take_place(queue, worker);
	queue->write_piece(queue->context, piece, worker, &place->text);

	pthread_mutex_lock(&queue->lock);
	queue->finished[piece % queue->ring_size] = place;
	if (!queue->writing)
		write_finished(queue);
	bool failed = queue->failed;
	pthread_mutex_unlock(&queue->lock);
	return !failed;
}

void write_in_order(struct out *out, uint32_t jobs, size_t count, piece_writer *write_piece, void *context)
{
	/* A thread may hold one more piece than it has places for. */
	size_t place_count = (size_t)MAX(jobs, 1) * PLACES_PER_JOB, ring_size = place_count + jobs;
	AUTO_FREE struct place *places = calloc(place_count, sizeof *places);
	AUTO_FREE struct place **finished = calloc(ring_size, sizeof(struct place *));
	if (!places || !finished) {
		out->failure = ENOMEM;
		return;
	}
	struct queue queue = { out,	 write_piece, context,	 places,
			       finished, ring_size,   BUSY_LOCK, PTHREAD_COND_INITIALIZER };
	(void)!parallel_for(jobs, count, make_piece, &queue);
	for (size_t i = 0; i < place_count; i++)
		out_free(&places[i].text);
}
