/* From the user's flags to the attrs that the kernel is asked for, and the tasks and CPUs that it is asked about. */
#pragma once

#include "base/notes.h"
#include "live/events/events.h"
#include "live/events/options.h"
#include "live/events/register_set.h"

enum { MOST_CPUS = 65536, NO_TRACKER = UINT32_MAX, DEFAULT_STACK_SIZE = 8192 };

typedef VEC(int32_t) task_ids;

struct plan {
	const struct live_options *options;
	struct host *host;
	struct notes *notes;

	struct planned_events events;
	uint32_t tracker; /* the event that also reports threads and maps; NO_TRACKER if the plan only counts */
	bool system_wide;
	VEC(int32_t) cpus;    /* all that are online at the start, and then any others that have had events */
	const char *online;   /* as sysfs last listed them */
	struct ranges chosen; /* by -C; empty for all */
	task_ids threads;     /* those that already run */
	task_ids processes;
	size_t ring_size, aux_size;
	bool watches_waits; /* with --off-cpu: no event samples a thread as it blocks, so the recorder must look */

	struct register_set traced_registers; /* what the tracer has to add; none if there is no tracer */
};

/* Start from a plan with its first three members set. This makes one for sampling, from the steps below. */
MUST_CHECK enum sift_status plan_make(struct plan *plan, struct sift_error *err);

void plan_free(struct plan *plan);

/* Appends the events of -e, with their filters and cgroups; or else `usual`, unless that is NULL. */
MUST_CHECK enum sift_status plan_events(struct plan *plan, const char *usual, struct sift_error *err);
/* Sets the tasks and the CPUs. */
MUST_CHECK enum sift_status plan_targets(struct plan *plan, struct sift_error *err);
/* Applies --all-user or --all-kernel. */
MUST_CHECK enum sift_status plan_privilege(struct plan *plan, struct sift_error *err);
/* Sets whether the events follow children, and when they start. */
void plan_start(struct plan *plan);

/* Chooses between the kernel and the tracer for registers beyond the general ones, and sets the attrs. */
MUST_CHECK enum sift_status plan_registers(struct plan *plan, struct sift_error *err);
/* What -I? or --user-regs=? lists. */
struct register_set available_registers(struct host *host, bool at_interrupt);
/* Sets the fields of a sample, and how often one is taken. */
MUST_CHECK enum sift_status plan_sampling(struct plan *plan, struct sift_error *err);
/* For --off-cpu: the first appends the best events that the kernel allows, and the second gives them their stacks. */
MUST_CHECK enum sift_status plan_wait_events(struct plan *plan, struct sift_error *err);
void plan_wait_stacks(struct plan *plan);
/* Adds the threads of a process that `threads` lacks. False without memory. */
bool plan_list_threads(struct plan *plan, int32_t pid);

/*
 * After the kernel refused an event with this errno: SIFT_OK if the plan now asks for less and is worth another try,
 * else the reason in words.
 */
MUST_CHECK enum sift_status plan_relax(struct plan *plan, struct planned_event *event, int refusal,
				       struct sift_error *err);

static inline bool plan_counts(const struct plan *plan)
{
	return plan->tracker == NO_TRACKER;
}

/* Whether each task has its own events and buffer, which follow it to any CPU. */
static inline bool plan_is_per_task(const struct plan *plan)
{
	return !plan->system_wide && (plan_counts(plan) || plan->options->per_thread);
}

static inline bool plan_traces(const struct plan *plan)
{
	return registers_any(plan->traced_registers);
}

/* Whether the command is what is recorded. With -p, -t, -a or -C it only says for how long. */
static inline bool plan_follows_command(const struct plan *plan)
{
	return !plan->system_wide && !plan->threads.count;
}
