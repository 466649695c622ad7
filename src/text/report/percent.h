#pragma once

#include "base/out.h"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5
#define PLAIN_COLOUR "\033[m"

/* Like %*.*f, for 1 or 2 decimals and a value that is not negative. */
void print_decimal(struct out *out, double value, uint32_t decimals, int32_t width);
/* Like %*.2f%%, with the sign counted in the width. In colour, hot values are red and warm ones green. */
void print_percent(struct out *out, double percent, int32_t width, bool colour);

/* The escape sequence for a hot or a warm value, else NULL. The two below do nothing for NULL. */
const char *percent_colour(double percent);

static inline void begin_colour(struct out *out, const char *colour)
{
	if (colour)
		out_text(out, colour);
}

static inline void end_colour(struct out *out, const char *colour)
{
	if (colour)
		out_text(out, PLAIN_COLOUR);
}
