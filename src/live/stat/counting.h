/* Counts by a plan, for one run of a command or for as long as the user wants. */
#pragma once

#include "live/counters/supervisor.h"
#include "live/stat/metrics.h"

struct counting_options {
	struct places_wanted places;
	bool unscaled, no_events;
	const char *metrics;
	uint32_t detail;
	uint32_t interval, intervals, timeout; /* milliseconds, and a count; 0 for none */
};

struct counting {
	struct plan *plan;
	const struct counting_options *options;
	/* With an interval: called after each, with the time since the start. */
	enum sift_status (*tick)(void *context, uint64_t nanoseconds, struct sift_error *err);

	void *context;

	uint64_t metrics;
	size_t first_for_metrics; /* the plan's events from this one on were added for them */
	struct supervisor supervisor;
	struct counters counters;
	struct count_table table;
	uint32_t runs;
	bool interrupted;
};

/* Start from its first four members. The plan has its first three, and is made here. Free it after a failure too. */
MUST_CHECK enum sift_status counting_start(struct counting *counting, struct sift_error *err);
/* Afterwards the table holds the whole run's counts. `command` may be empty. */
MUST_CHECK enum sift_status counting_run(struct counting *counting, char *const *command, struct sift_error *err);
/* Runs a line of shell without counting, and fails if that does. `flag` is for the message. */
MUST_CHECK enum sift_status counting_run_aside(struct counting *counting, const char *flag, const char *line,
					       struct sift_error *err);
void counting_free(struct counting *counting);
