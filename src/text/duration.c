#include "text/duration.h"

#include <inttypes.h>

void print_duration(struct out *out, uint64_t nanoseconds, int32_t width)
{
	static const struct {
		uint64_t size;
		const char *name;
	} units[] = { { 3600 * NS_PER_SECOND, "h " },
		      { 60 * NS_PER_SECOND, "m " },
		      { NS_PER_SECOND, "s " },
		      { 1000000, "ms" },
		      { 1000, "us" } };
	/* Single precision rounds the last digit as perf does. */
	float value = (float)nanoseconds;
	int digits = MAX(width - 3, 0);
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (value >= (float)units[i].size) {
			out_printf(out, "%*.2f %s", digits, (double)(value / (float)units[i].size), units[i].name);
			return;
		}
	}
	out_printf(out, "%*" PRIu64 " ns", digits, nanoseconds);
}
