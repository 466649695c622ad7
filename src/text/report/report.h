/*
 * A profile as `perf report --stdio` prints it. Runs of rows, with their call trees, are formatted on all threads and
 * written in order.
 */
#pragma once

#include "text/report/table.h"

MUST_CHECK enum sift_status print_report(struct out *out, const struct profile *profile,
					 const struct report_style *style, struct sift_error *err);

void print_lost_samples(struct out *out, uint64_t count);
/* "Samples: 12K of event '" */
void print_samples_of(struct out *out, uint64_t samples, bool several_events);

/* The parts that the browser shares. */
void print_group_name(struct out *out, const struct profile *profile, const struct histogram *histogram);
/* "Samples: 12K of event 'cycles'" */
void print_sample_count(struct out *out, const struct profile *profile, const struct histogram *histogram);
/* Whether the row with this index reaches --percent-limit. */
bool is_row_shown(const struct text_table *table, size_t index);
