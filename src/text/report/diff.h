/* A profile of several inputs as `perf diff` prints it. */
#pragma once

#include "analysis/branches/blocks.h"
#include "analysis/profile/comparison.h"
#include "text/report/style.h"

struct diff_style {
	struct report_style table;
	struct comparison_options comparison;
	bool periods, formula;
	const char *const *paths; /* of the inputs */
	/* For COMPARE_CYCLES: of all inputs, and the recording of each. */
	const struct blocks *blocks;
	const struct recording *const *recordings;
};

/* Prints the events that the first input has. */
MUST_CHECK enum sift_status print_diff(struct out *out, const struct profile *profile, const struct diff_style *style,
				       struct sift_error *err);

/* The event of the first input that a histogram is about, or NULL if it has none like it. */
const struct event *baseline_event(const struct profile *profile, const struct histogram *histogram);
