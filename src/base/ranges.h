/* Sets of numbers, as lists of ranges. The vector macros serve for them. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct range {
	uint64_t first, last;
};

struct ranges {
	struct range *items;
	size_t count, capacity;
};

bool ranges_hold(const struct ranges *ranges, uint64_t number);
/* Appends a list such as "1,4-6", or nothing for NULL. `subject` starts the message of a failure. */
MUST_CHECK enum sift_status parse_ranges(const char *subject, const char *text, struct ranges *ranges,
					 struct sift_error *err);
