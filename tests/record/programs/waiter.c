/*
 * Its main thread computes, sleeps, waits for a mutex and reads a pipe, beside a pool that is idle. It prints the
 * share of each as it measured them, so that a slow machine does not change the truth.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { ROUNDS = 8, POOL_SIZE = 8, MS = 1000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t to_hold, held, to_write, never;
static int ends[2];
static volatile int64_t sink;

static int64_t microseconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

KEPT static void computing(void)
{
	for (int64_t end = microseconds() + (int64_t)30 * MS; microseconds() < end;)
		for (int32_t i = 0; i < 20000; i++)
			sink += i;
}

KEPT static void sleeping(void)
{
	sink += usleep(20 * MS);
}

KEPT static void locking(void)
{
	sem_post(&to_hold);
	sem_wait(&held);
	pthread_mutex_lock(&mutex);
	sink += pthread_mutex_unlock(&mutex);
}

KEPT static void reading(void)
{
	char byte;
	sem_post(&to_write);
	sink += read(ends[0], &byte, 1);
}

KEPT static void *holder(void *unused)
{
	for (pthread_setname_np(pthread_self(), "holder"); sem_wait(&to_hold) == 0; pthread_mutex_unlock(&mutex)) {
		pthread_mutex_lock(&mutex);
		sem_post(&held);
		usleep(35 * MS);
	}
	return unused;
}

KEPT static void *writer(void *unused)
{
	for (pthread_setname_np(pthread_self(), "writer"); sem_wait(&to_write) == 0; sink += write(ends[1], "", 1))
		usleep(15 * MS);
	return unused;
}

KEPT static void *idler(void *unused)
{
	pthread_setname_np(pthread_self(), "idler");
	sem_wait(&never);
	return unused;
}

int main(void)
{
	static void (*const phases[])(void) = { computing, sleeping, locking, reading };
	static const char *const names[] = { "computing", "sleeping", "locking", "reading" };
	int64_t times[4] = { 0 };
	pthread_t thread;
	if (pipe(ends) || sem_init(&to_hold, 0, 0) || sem_init(&held, 0, 0) || sem_init(&to_write, 0, 0) ||
	    sem_init(&never, 0, 0))
		return 1;
	for (int32_t i = 0; i < POOL_SIZE + 2; i++)
		pthread_create(&thread, NULL, i == 0 ? holder : i == 1 ? writer : idler, NULL);
	for (int32_t i = 0; i < 4 * ROUNDS; i++) {
		times[i % 4] -= microseconds();
		phases[i % 4]();
		times[i % 4] += microseconds();
	}
	for (int32_t i = 0; i < 4; i++)
		printf("%s %.1f\n", names[i],
		       100.0 * (double)times[i] / (double)(times[0] + times[1] + times[2] + times[3]));
	return 0;
}
