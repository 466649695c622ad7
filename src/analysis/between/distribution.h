/*
 * How many durations there were of each size, in fixed memory. Each power of two is cut into 128 buckets, so the middle
 * of a bucket is within 0.4% of all that it holds. Below 256 each value has its own.
 */
#pragma once

#include "base/util.h"

enum { BUCKET_BITS = 7, BUCKET_COUNT = (65 - BUCKET_BITS) << BUCKET_BITS, DURATION_WIDTHS = 65 };

/* Zeroed, it is empty. */
struct distribution {
	uint64_t count, least, most;
	uint64_t total;			    /* it stops at UINT64_MAX */
	uint64_t by_width[DURATION_WIDTHS]; /* by the number of bits that a value needs */
	uint64_t buckets[BUCKET_COUNT];
};

void distribution_add(struct distribution *distribution, uint64_t value);
/* The least value that so many thousandths of all do not exceed. It must not be empty. */
uint64_t distribution_quantile(const struct distribution *distribution, uint32_t thousandths);
