/*
 * The order of a histogram's rows: by the layout's columns, measures falling and keys rising. Comparing keys is slow,
 * so in a very large histogram rows with equal leading measures stay in their order of first appearance.
 */
#pragma once

#include "analysis/profile/profile.h"

enum { LARGE_HISTOGRAM = 50000 };

/* In a hierarchy this also adds the rows of the upper levels. False when memory runs out. */
MUST_CHECK bool order_rows(const struct profile *profile, struct histogram *histogram, uint32_t jobs);
