/* Lengths of time, in the unit that suits them. */
#pragma once

#include "base/out.h"

/* "512 ns", "1.25 us", "3.00 s ". The unit takes two columns, and the whole is right-aligned in `width`. */
void print_duration(struct out *out, uint64_t nanoseconds, int32_t width);
