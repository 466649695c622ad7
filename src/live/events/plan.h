/* From the user's flags to the attrs that the kernel is asked for, and the tasks and CPUs that it is asked about. */
#pragma once

#include "base/notes.h"
#include "live/events/events.h"
#include "live/events/register_set.h"

enum { MOST_CPUS = 65536 };

/* Texts are as perf's flags take them, or NULL. */
struct record_options {
	VEC(const char *) events;
	char *const *command; /* ends with NULL; may be empty */
	const char *pids, *tids, *cpus;
	bool all_cpus, no_inherit;

	const char *frequency, *period;
	const char *call_graph;
	const char *branch_filter;
	const char *intr_registers, *user_registers; /* "" for the general ones */
	const char *clock;
	bool all_user, all_kernel;
	bool data, physical_data, weight, sample_cpu, switch_events;

	const char *output; /* "-" for standard output */
	const char *mmap_pages;
	uint32_t compression_level;
	bool no_build_ids, all_build_ids, no_cache;
	const char *cache_directory; /* NULL for ~/.debug */
	uint64_t cache_limit;	     /* in bytes */
	char *const *command_line;   /* the recorder's own arguments, for the header; ends with NULL */
};

struct plan {
	const struct record_options *options;
	struct host *host;
	struct notes *notes;

	struct planned_events events;
	uint32_t tracker; /* the event that also reports threads and maps */
	bool system_wide;
	VEC(int32_t) cpus;    /* all that are online at the start, and then any others that have had events */
	const char *online;   /* as sysfs last listed them */
	struct ranges chosen; /* by -C; empty for all */
	VEC(int32_t) threads; /* those that already run */
	VEC(int32_t) processes;
	size_t ring_size, aux_size;

	struct register_set traced_registers; /* what the tracer has to add; none if there is no tracer */
};

/* Start from a plan with its first three members set. */
MUST_CHECK enum sift_status plan_make(struct plan *plan, struct sift_error *err);
void plan_free(struct plan *plan);

/* Chooses between the kernel and the tracer for registers beyond the general ones, and sets the attrs. */
MUST_CHECK enum sift_status plan_registers(struct plan *plan, struct sift_error *err);
/* What -I? or --user-regs=? lists. */
struct register_set available_registers(struct host *host, bool at_interrupt);
/* Sets the fields of a sample, and how often one is taken. */
MUST_CHECK enum sift_status plan_sampling(struct plan *plan, struct sift_error *err);
/* Adds the threads of a process that `threads` lacks. False without memory. */
bool plan_list_threads(struct plan *plan, int32_t pid);

/*
 * After the kernel refused an event with this errno: SIFT_OK if the plan now asks for less and is worth another try,
 * else the reason in words.
 */
MUST_CHECK enum sift_status plan_relax(struct plan *plan, struct planned_event *event, int refusal,
				       struct sift_error *err);

static inline bool plan_traces(const struct plan *plan)
{
	return registers_any(plan->traced_registers);
}

/* Whether the command is what is recorded. With -p, -t, -a or -C it only says for how long. */
static inline bool plan_follows_command(const struct plan *plan)
{
	return !plan->system_wide && !plan->threads.count;
}
