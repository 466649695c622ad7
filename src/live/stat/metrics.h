/* Ratios of generic events, under perf's names. */
#pragma once

#include "live/stat/counts.h"

enum { MOST_DETAIL = 3 };

struct metric {
	const char *name, *unit, *description;
	uint32_t detail; /* the number of -d that shows it */
	/* Events. "clock" is the time on a CPU, in milliseconds. The greater of the first two is divided. */
	const char *dividend, *other_dividend, *divisor;
	double factor;
};

/* NULL past the last. */
const struct metric *metric_at(size_t index);
/* As bits by their indexes: the usual ones if `usual`, those of -d, and those that `names` lists, if that is not NULL.
 */
MUST_CHECK enum sift_status choose_metrics(bool usual, uint32_t detail, const char *names, uint64_t *chosen,
					   struct sift_error *err);
/* The events that they need, as -e takes them. */
void print_metric_events(struct out *out, uint64_t chosen, bool system_wide);

/* Whether the metric stands beside this event. */
bool metric_is_of(const struct metric *metric, const struct planned_event *event);
/* NAN if something that it needs was not counted. */
double metric_value(const struct metric *metric, const struct count_table *table, size_t event, size_t place);
