#pragma once

#include "base/out.h"

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Like %*.*f, for 1 or 2 decimals and a value that is not negative. */
void print_decimal(struct out *out, double value, uint32_t decimals, int32_t width);
/* Like %*.2f%%, with the sign counted in the width. In colour, hot values are red and warm ones green. */
void print_percent(struct out *out, double percent, int32_t width, bool colour);
