/* The amounts of `diff`, and the lines that compare each input's total with the baseline's. */
#pragma once

#include "analysis/profile/comparison.h"

/* As a time if the histogram's event counts time. */
void print_amount(struct out *out, const struct histogram *histogram, uint64_t period);
/* Shares alone make a win look like a loss: as one function falls, all the others rise. */
void print_diff_totals(struct out *out, const struct profile *profile, const struct histogram *histogram,
		       const struct comparison_options *comparison);
