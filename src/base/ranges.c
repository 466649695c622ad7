#include "base/ranges.h"

#include <ctype.h>

bool ranges_hold(const struct ranges *ranges, uint64_t number)
{
	vec_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return false;
}

enum sift_status parse_ranges(const char *subject, const char *text, struct ranges *ranges, struct sift_error *err)
{
	for (const char *rest = text; rest && *rest;) {
		char *end;
		struct range range = { .first = strtoull(rest, &end, 10) };
		range.last = *end == '-' ? strtoull(end + 1, &end, 10) : range.first;
		if (!isdigit((uint8_t)*rest) || !strchr(",", *end) || range.last < range.first)
			return fail(err, SIFT_INVALID, "%s '%s' is not a list of numbers such as 1,4-6", subject, text);
		TRY_ALLOC(vec_append(ranges, range), err);
		rest = end + (*end == ',');
	}
	return SIFT_OK;
}
