#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

/*
 * Some kernels, above all in virtual machines, keep a new or woken thread on its parent's core for longer than most of
 * our runs last. So it gets all of the caller's cores but the one that the caller is on.
 */
bool start_thread(pthread_t *thread, void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	if (pthread_attr_init(&attributes) != 0)
		return false;
	cpu_set_t cores;
	if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1) {
		CPU_CLR((size_t)sched_getcpu(), &cores);
		pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
	}
	bool started = pthread_create(thread, &attributes, function, argument) == 0;
	pthread_attr_destroy(&attributes);
	return started;
}

struct work {
	parallel_task *task;
	void *context;
	size_t count;
	atomic_size_t next;
	atomic_uint workers;
	atomic_bool failed;
};

static void *take_tasks(void *shared)
{
	struct work *work = shared;
	uint32_t worker = work->workers++;
	while (!work->failed) {
		size_t index = work->next++;
		if (index >= work->count)
			break;
		if (!work->task(work->context, index, worker))
			work->failed = true;
	}
	return NULL;
}

bool parallel_for(uint32_t jobs, size_t count, parallel_task *task, void *context)
{
	struct work work = { task, context, count };
	size_t wanted = MAX(MIN(jobs, count), 1), started = 0;
	AUTO_FREE pthread_t *threads = calloc(wanted, sizeof *threads);
	/* Fewer threads only take longer. */
	while (threads && started < wanted - 1 && start_thread(&threads[started], take_tasks, &work))
		started++;
	take_tasks(&work);
	while (started)
		pthread_join(threads[--started], NULL);
	return !work.failed;
}
