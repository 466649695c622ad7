/* The text of `sched latency`, `timehist` and `map`. */
#pragma once

#include "analysis/sched/latency.h"
#include "analysis/sched/timeline.h"

void print_latencies(struct out *out, const struct latencies *latencies, const struct tally *tally, bool histogram);

struct timehist_style {
	bool rows, summary;
	bool wakeups, migrations, next, state, priority, pre_migration, cpu_marks;
};

/* For a sched_source. The scheduler's own functions are left out, so read this many frames more. */
enum { SCHEDULER_FRAMES = 2 };
visit_callback describe_switch_stack;

MUST_CHECK enum sift_status print_timehist(struct out *out, const struct sched_source *source,
					   const struct timeline_options *options, const struct timehist_style *style,
					   struct sift_error *err);

struct cpu_map_style {
	struct ranges cpus; /* whose switches get a line; empty for all */
	struct ranges coloured_cpus, coloured_pids;
	const char *names; /* of the threads to follow, with commas between; NULL for all */
	bool parts_of_names, compact;
};

MUST_CHECK enum sift_status print_cpu_map(struct out *out, const struct sched_source *source,
					  const struct cpu_map_style *style, struct sift_error *err);
