/* The terminal browser of a profile. It shows what the text report would, and computes nothing of its own. */
#pragma once

#include "text/report/style.h"

/*
 * Runs until the user quits. The screen must be open. The profile must have a histogram.
 * `filter` is the one to start with, and `symfs` is where else sources may lie; each may be NULL.
 */
MUST_CHECK enum sift_status browse(const struct profile *profile, const struct report_style *style, const char *filter,
				   const char *symfs, struct sift_error *err);
