#include "file/features.h"

const char *feature_string(const struct recording *recording, enum feature feature)
{
	struct cursor in = feature_cursor(recording, feature);
	const char *text = cursor_feature_string(&in);
	return cursor_overran(&in) ? NULL : text;
}

uint64_t wall_clock_offset(const struct recording *recording)
{
	struct cursor in = feature_cursor(recording, FEATURE_CLOCK_DATA);
	cursor_skip(&in, 8); /* the version and the clock's id */
	uint64_t wall_clock = cursor_u64(&in);
	return wall_clock - cursor_u64(&in);
}

uint32_t recorded_cache_line_size(const struct recording *recording)
{
	enum { SMALLEST_LINE = 16, LARGEST_LINE = 4096 };
	struct cursor in = feature_cursor(recording, FEATURE_CLN_SIZE);
	uint32_t size = cursor_u32(&in);
	if (count_bits(size) == 1 && size >= SMALLEST_LINE && size <= LARGEST_LINE)
		return size;
	return recording->arch == ARCH_S390 ? 256 : recording->arch == ARCH_POWERPC ? 128 : 64;
}
