#include "base/spool.h"

#include "base/io.h"
#include "base/parallel.h"

struct spool {
	int fd, failure;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct out waiting;
	size_t backlog;
	uint64_t written;
	bool ending;
};

static void *write_all(void *context)
{
	struct spool *spool = context;
	AUTO(out_free) struct out taken = { 0 };
	pthread_mutex_lock(&spool->lock);
	while (!spool->failure && (spool->waiting.size || !spool->ending)) {
		if (!spool->waiting.size) {
			pthread_cond_wait(&spool->changed, &spool->lock);
			continue;
		}
		SWAP(taken, spool->waiting);
		pthread_mutex_unlock(&spool->lock);
		int failure = taken.failure ?: write_fully(spool->fd, taken.data, taken.size) ? 0 : errno;
		pthread_mutex_lock(&spool->lock);
		spool->failure = failure;
		spool->written += failure ? 0 : taken.size;
		spool->backlog -= TAKE(taken.size);
		pthread_cond_broadcast(&spool->changed);
	}
	pthread_mutex_unlock(&spool->lock);
	return NULL;
}

struct spool *spool_new(int fd)
{
	AUTO_FREE struct spool *spool = malloc(sizeof *spool);
	if (!spool)
		return NULL;
	*spool = (struct spool){ fd, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
	return start_thread(&spool->thread, write_all, spool) ? TAKE(spool) : NULL;
}

int spool_put(struct spool *spool, struct out *bytes, size_t most)
{
	pthread_mutex_lock(&spool->lock);
	spool->backlog += bytes->size;
	if (spool->waiting.size)
		out_append(&spool->waiting, bytes);
	else
		SWAP(*bytes, spool->waiting);
	bytes->size = 0;
	if (spool->waiting.size)
		pthread_cond_broadcast(&spool->changed);
	while (spool->backlog > most && !spool->failure && !spool->waiting.failure)
		pthread_cond_wait(&spool->changed, &spool->lock);
	int failure = spool->failure ?: spool->waiting.failure;
	pthread_mutex_unlock(&spool->lock);
	return failure;
}

size_t spool_backlog(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	size_t backlog = spool->backlog;
	pthread_mutex_unlock(&spool->lock);
	return backlog;
}

uint64_t spool_end(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->ending = true;
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	pthread_join(spool->thread, NULL);
	uint64_t written = spool->written;
	out_free(&spool->waiting);
	free(spool);
	return written;
}
