#include "base/parallel.h"

#include <stdatomic.h>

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
	while (threads && started < wanted - 1 && pthread_create(&threads[started], NULL, take_tasks, &work) == 0)
		started++;
	take_tasks(&work);
	while (started)
		pthread_join(threads[--started], NULL);
	return !work.failed;
}
