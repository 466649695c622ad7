/* Work that the first thread to ask does, while the others wait. Unlike pthread_once() it needs no global. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/util.h"

/* Zeroed, the work is still to do. */
struct once {
	atomic_bool done;
	pthread_mutex_t lock;
};

static inline bool once_done(struct once *once)
{
	return atomic_load_explicit(&once->done, memory_order_acquire);
}

/* If this gives true, do the work and call once_end(). */
static inline bool once_begin(struct once *once)
{
	if (LIKELY(once_done(once)))
		return false;
	pthread_mutex_lock(&once->lock);
	if (!once_done(once))
		return true;
	pthread_mutex_unlock(&once->lock);
	return false;
}

/* The same, but it gives false rather than wait. Threads that need several things so share the work. */
static inline bool once_try(struct once *once)
{
	if (once_done(once) || pthread_mutex_trylock(&once->lock) != 0)
		return false;
	if (!once_done(once))
		return true;
	pthread_mutex_unlock(&once->lock);
	return false;
}

static inline void once_end(struct once *once)
{
	atomic_store_explicit(&once->done, true, memory_order_release);
	pthread_mutex_unlock(&once->lock);
}
