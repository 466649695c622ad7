/* What `sched timehist` shows: the runs, wake-ups and migrations that pass its filters, and their sums by thread. */
#pragma once

#include "analysis/sched/tracker.h"
#include "base/interner.h"
#include "base/ranges.h"

struct timeline_options {
	struct ranges cpus, pids, tids, priorities; /* empty for all */
	struct range window;
	bool only_idle; /* and each idle stretch is charged to the thread that ran before it */
};

struct timeline_entry {
	const struct sched_step *step;
	uint64_t time; /* both are cut to the window */
	uint64_t run;  /* of a switch; it may be UNKNOWN_TIME */
};

struct run_totals {
	uint64_t count, known; /* runs, and those of them whose length is known */
	uint64_t sum, least, most;
	double squares; /* of the differences from `first`, which keeps them small */
	uint64_t first;
	uint64_t sleep, iowait, preempted, delay;
	uint64_t migrations;
};

/* Idle time that followed a switch with one call stack. */
struct idle_stack {
	int32_t cpu;
	const char *text;
	uint64_t time, count;
};

struct before_idle {
	const struct sched_thread *thread;
	uint32_t stack; /* its index plus one, or 0 */
};

typedef enum sift_status timeline_handler(void *context, const struct timeline_entry *entry, struct sift_error *err);

struct timeline {
	const struct timeline_options *options;
	timeline_handler *show; /* or NULL */
	void *context;

	struct sched_tracker tracker;
	VEC(struct run_totals) totals;	    /* by thread */
	VEC(struct idle_stack) idle_stacks; /* after the run: by CPU, the longest first */
	struct range span;		    /* of the switches in the window */
	uint64_t runs, unknown_runs, unknown_delays;

	VEC(struct before_idle) before_idle; /* by CPU */
	struct interner stack_texts;
	struct table stack_indexes;
};

/* `timeline` is zeroed but for its first three members. */
MUST_CHECK enum sift_status timeline_run(struct timeline *timeline, const struct sched_source *source,
					 struct sift_error *err);
void timeline_free(struct timeline *timeline);

/* The standard error of the mean run, in percent of it. */
double run_spread(const struct run_totals *totals);
