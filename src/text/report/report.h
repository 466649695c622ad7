/*
 * A profile as `perf report --stdio` prints it. Runs of rows, with their call trees, are formatted on all threads and
 * written in order.
 */
#pragma once

#include "text/report/style.h"

MUST_CHECK enum sift_status print_report(struct out *out, const struct profile *profile,
					 const struct report_style *style, struct sift_error *err);
