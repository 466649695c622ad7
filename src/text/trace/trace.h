/* The text of `trace`: a line for each system call and page fault, and the tables of their totals. */
#pragma once

#include "analysis/syscalls/calls.h"

struct trace_style {
	bool full_times, cpus, comms;
	bool only_failures;
	uint64_t least_duration;       /* in nanoseconds; 0 for all calls */
	uint32_t most_events;	       /* 0 for all */
	uint32_t min_stack, max_stack; /* the latter is 0 for all frames */
	bool errors;		       /* in the summary */
	uint32_t most_rows;	       /* of each table; 0 for all */
};

/* Runs calls_follow(), and prints as it goes. */
MUST_CHECK enum sift_status print_trace_lines(struct out *out, const struct trace_style *style, struct calls *calls,
					      const struct recording *recording, struct session *session,
					      struct sift_error *err);
/* It sorts the threads and their totals. */
void print_trace_summary(struct out *out, const struct trace_style *style, struct calls *calls);
