#include "live/record/drainers.h"

#include <poll.h>
#include <sched.h>

#include "base/parallel.h"
#include "live/counters/supervisor.h"
#include "live/events/topology.h"

struct drainer {
	struct drainers *all;
	const char *group;
	VEC(uint32_t) slots;
	VEC(struct pollfd) watched;
	cpu_set_t cpus;
	int fd;
	struct writer *part;

	pthread_t thread;
	bool running;
	enum sift_status status;
	struct sift_error error;
};

/* Gives whether a ring wants draining. A ring outlives the task whose event owns it, but can no longer be waited for.
 */
static bool wait_for_records(struct drainer *drainer)
{
	bool filling = false;
	poll(drainer->watched.items, drainer->watched.count, SWEEP_TIME);
	vec_each(watched, &drainer->watched) {
		filling |= watched->fd < 0 || watched->revents;
		watched->fd = watched->revents & ~POLLIN ? -1 : watched->fd;
	}
	return filling;
}

static enum sift_status drain_until_the_end(struct drainer *drainer, struct sift_error *err)
{
	struct drainers *all = drainer->all;
	AUTO(out_free) struct out records = { 0 };
	int64_t next_round = 0;
	for (bool last = false; !last;) {
		bool filling = wait_for_records(drainer);
		last = all->ending;
		bool due = last || milliseconds() >= next_round;
		vec_each(slot, &drainer->slots) {
			if (filling || due)
				counters_take(all->counters, *slot, &records);
			else
				output_peek_at_maps(all->output, &all->counters->rings.items[*slot]);
			TRY(output_put_in_part(all->output, drainer->part, &records, err));
		}
		if (due)
			TRY(writer_flush(drainer->part, err));
		next_round = due ? milliseconds() + ROUND_TIME : next_round;
	}
	return SIFT_OK;
}

static void *run(void *context)
{
	struct drainer *drainer = context;
	sched_setaffinity(0, sizeof drainer->cpus, &drainer->cpus);
	if ((drainer->status = drain_until_the_end(drainer, &drainer->error)) != SIFT_OK)
		drainer->all->failed = true;
	return NULL;
}

static enum sift_status add_drainer(struct drainers *drainers, const char *group, struct sift_error *err)
{
	struct output *output = drainers->output;
	char name[32];
	snprintf(name, sizeof name, "data.%zu", drainers->list.count);
	AUTO_FREE struct drainer *made = calloc(1, sizeof *made);
	TRY_ALLOC(made && vec_append(&drainers->list, made), err);
	struct drainer *drainer = TAKE(made);
	*drainer = (struct drainer){ drainers, group, .fd = destination_add_file(&output->destination, name) };
	if (drainer->fd < 0)
		return fail(err, SIFT_IO, "cannot write %s/%s: %m", output->destination.path, name);
	drainer->part = writer_new(
		drainer->fd,
		&(struct writer_options){ .big_endian = HOST_BIG_ENDIAN,
					  .bare = true,
					  .compression_level = (int32_t)output->plan->options->compression_level });
	TRY_ALLOC(drainer->part, err);
	return SIFT_OK;
}

static enum sift_status assign(struct drainers *drainers, uint32_t slot, struct sift_error *err)
{
	const struct plan *plan = drainers->output->plan;
	const char *group = cpu_group_name(plan->host, plan->cpus.items[slot], plan->options->thread_group, 0);
	size_t index = 0;
	TRY_ALLOC(group, err);
	while (index < drainers->list.count && !same_text(drainers->list.items[index]->group, group))
		index++;
	if (index == drainers->list.count)
		TRY(add_drainer(drainers, group, err));
	struct drainer *drainer = drainers->list.items[index];
	CPU_SET((size_t)plan->cpus.items[slot], &drainer->cpus);
	TRY_ALLOC(vec_append(&drainer->slots, slot) &&
			  vec_append(&drainer->watched,
				     (struct pollfd){ drainers->counters->rings.items[slot].fd, POLLIN }),
		  err);
	return SIFT_OK;
}

enum sift_status drainers_start(struct drainers *drainers, struct sift_error *err)
{
	for (uint32_t slot = 0; slot < drainers->counters->rings.count; slot++)
		if (drainers->counters->rings.items[slot].page)
			TRY(assign(drainers, slot, err));
	vec_each(drainer, &drainers->list)
		if (!((*drainer)->running = start_thread(&(*drainer)->thread, run, *drainer)))
			return fail(err, SIFT_IO, "cannot start the threads of --threads");
	return SIFT_OK;
}

enum sift_status drainers_stop(struct drainers *drainers, struct sift_error *err)
{
	enum sift_status status = SIFT_OK;
	drainers->ending = true;
	vec_each(each, &drainers->list) {
		struct drainer *drainer = *each;
		if (TAKE(drainer->running) && pthread_join(drainer->thread, NULL) == 0 && drainer->status != SIFT_OK) {
			status = drainer->status;
			*err = drainer->error;
		}
	}
	return status;
}

uint64_t drainers_size(const struct drainers *drainers)
{
	uint64_t size = 0;
	vec_each(drainer, &drainers->list)
		size += (*drainer)->part ? writer_size((*drainer)->part) : 0;
	return size;
}

void drainers_free(struct drainers *drainers)
{
	struct sift_error too_late;
	(void)!drainers_stop(drainers, &too_late);
	vec_each(drainer, &drainers->list) {
		writer_free((*drainer)->part);
		close_pointee(&(*drainer)->fd);
		vec_free(&(*drainer)->slots);
		vec_free(&(*drainer)->watched);
		free(*drainer);
	}
	vec_free(&drainers->list);
}
