/*
 * Threads that run jobs for one owner, in the order in which it submits them. The owner is worker 0, and runs jobs
 * whenever it waits for one. Threads start as jobs pile up, so little work starts none.
 */
#pragma once

#include <pthread.h>

#include "base/vec.h"

struct job {
	void (*run)(struct job *job, uint32_t worker);
	struct job *next;
	bool pending; /* the pool's own */
};

/* What others wait for goes first. */
enum urgency { URGENT, ROUTINE, URGENCY_COUNT };

struct pool {
	uint32_t jobs; /* threads in all, the owner's included */
	pthread_mutex_t lock;
	pthread_cond_t job_arrived, job_finished;
	struct job *first[URGENCY_COUNT], *last[URGENCY_COUNT];
	size_t queued, pending;
	VEC(pthread_t) threads;
	uint32_t threads_started;
	bool closing;
	uint64_t *owner_time; /* if set, gets the CPU time that the owner spends on jobs */
};

void pool_open(struct pool *pool, uint32_t jobs);
/* Jobs that have not begun never will. */
void pool_close(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job, enum urgency urgency);
bool pool_has_finished(struct pool *pool, const struct job *job);
/* For one job, or with NULL for all. */
void pool_wait(struct pool *pool, const struct job *job);
