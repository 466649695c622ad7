#include "base/pool.h"

#include "base/parallel.h"
#include "base/timings.h"

/* Called and returns with the lock held. Some job is queued. */
static void run_next(struct pool *pool, uint32_t worker)
{
	struct job **first = &pool->first[pool->first[URGENT] ? URGENT : ROUTINE], *job = *first;
	*first = job->next;
	pool->queued--;
	pthread_mutex_unlock(&pool->lock);
	uint64_t *time = worker ? NULL : pool->owner_time, start = time ? thread_cpu_time() : 0;
	job->run(job, worker);
	if (time)
		*time += thread_cpu_time() - start;
	pthread_mutex_lock(&pool->lock);
	job->pending = false;
	pool->pending--;
	pthread_cond_signal(&pool->job_finished);
}

static void *work(void *argument)
{
	struct pool *pool = argument;
	pthread_mutex_lock(&pool->lock);
	uint32_t worker = ++pool->threads_started;
	while (!pool->closing) {
		if (pool->queued)
			run_next(pool, worker);
		else
			pthread_cond_wait(&pool->job_arrived, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

void pool_open(struct pool *pool, uint32_t jobs)
{
	*pool = (struct pool){ jobs, BUSY_LOCK, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER };
}

void pool_close(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->job_arrived);
	pthread_mutex_unlock(&pool->lock);
	vec_each(thread, &pool->threads)
		pthread_join(*thread, NULL);
	vec_free(&pool->threads);
}

void pool_submit(struct pool *pool, struct job *job, enum urgency urgency)
{
	job->next = NULL;
	job->pending = true;
	pthread_mutex_lock(&pool->lock);
	*(pool->first[urgency] ? &pool->last[urgency]->next : &pool->first[urgency]) = job;
	pool->last[urgency] = job;
	pool->pending++;
	bool piles_up = pool->queued++;
	pthread_cond_signal(&pool->job_arrived);
	pthread_mutex_unlock(&pool->lock);

	/* A thread that cannot start is done without. */
	if (piles_up && pool->threads.count + 1 < pool->jobs && vec_reserve(&pool->threads, pool->threads.count + 1))
		pool->threads.count += start_thread(&pool->threads.items[pool->threads.count], work, pool);
}

bool pool_has_finished(struct pool *pool, const struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	bool pending = job->pending;
	pthread_mutex_unlock(&pool->lock);
	return !pending;
}

void pool_wait(struct pool *pool, const struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	while (job ? job->pending : pool->pending) {
		if (pool->queued)
			run_next(pool, 0);
		else
			pthread_cond_wait(&pool->job_finished, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
}
