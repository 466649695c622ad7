/* Runs independent tasks on several threads. */
#pragma once

#include <pthread.h>

#include "base/util.h"

/* For a lock that all workers take often and briefly. Sleeping on it would cost far more than the work under it. */
#define BUSY_LOCK PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP

/* `worker` is below `jobs`, and no two tasks have the same one at the same time. */
typedef bool parallel_task(void *context, size_t index, uint32_t worker);

/*
 * Starts the tasks 0 to count - 1 in rising order on at most `jobs` threads, the caller's included. Once a task has
 * given false no more are started, and the result is false.
 */
MUST_CHECK bool parallel_for(uint32_t jobs, size_t count, parallel_task *task, void *context);

/* pthread_create() for work that is to run beside the caller. */
bool start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
