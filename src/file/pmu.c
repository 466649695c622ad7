#include "file/pmu.h"

#include "file/features.h"

bool has_pmu(const struct recording *recording, const char *name)
{
	struct cursor in = feature_cursor(recording, FEATURE_PMU_MAPPINGS);
	for (uint64_t left = cursor_u32(&in); next_entry(&in, &left);) {
		cursor_u32(&in); /* attr.type */
		if (same_text(cursor_feature_string(&in), name))
			return true;
	}
	return false;
}

struct cursor take_pmu_capabilities(struct cursor *in)
{
	struct cursor start = *in;
	for (uint64_t left = 2 * (uint64_t)cursor_u32(in); next_entry(in, &left);)
		cursor_feature_string(in);
	return cursor_slice(&start, cursor_left(&start) - cursor_left(in));
}

static const char *find_capability(struct cursor in, const char *name)
{
	for (uint64_t left = cursor_u32(&in); next_entry(&in, &left);) {
		const char *key = cursor_feature_string(&in), *value = cursor_feature_string(&in);
		if (same_text(key, name))
			return value;
	}
	return NULL;
}

const char *pmu_capability(const struct recording *recording, const char *name)
{
	const char *value = find_capability(feature_cursor(recording, FEATURE_CPU_PMU_CAPS), name);
	struct cursor in = feature_cursor(recording, FEATURE_PMU_CAPS);
	for (uint64_t left = cursor_u32(&in); !value && next_entry(&in, &left);) {
		value = find_capability(take_pmu_capabilities(&in), name);
		cursor_feature_string(&in); /* the PMU's name */
	}
	return value;
}
