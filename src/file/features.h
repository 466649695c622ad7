/* The header's feature sections. */
#pragma once

#include "file/recording.h"

static inline bool has_feature(const struct recording *recording, enum feature feature)
{
	return recording->features[feature].present;
}

/* Empty if the feature is absent. */
static inline struct cursor feature_cursor(const struct recording *recording, enum feature feature)
{
	return cursor_over(recording->features[feature].bytes, recording->big_endian);
}

/* Takes the features' form of text: a u32 length and that many bytes. */
static inline const char *cursor_feature_string(struct cursor *in)
{
	return cursor_padded_string(in, cursor_u32(in));
}

/* Takes the number of strings from the start of FEATURE_CMDLINE. hiperf stores the whole line as one, without it. */
static inline uint64_t cursor_argument_count(struct cursor *in, const struct recording *recording)
{
	return recording->recorder == RECORDER_HIPERF ? 1 : cursor_u32(in);
}

/* The text of a feature that is one string, such as FEATURE_OSRELEASE, or NULL. */
const char *feature_string(const struct recording *recording, enum feature feature);

/* What to add to a sample's time to get nanoseconds since 1970, or 0 if the recording does not say. */
uint64_t wall_clock_offset(const struct recording *recording);

/* The recorded machine's, or else the usual one for its architecture. */
uint32_t recorded_cache_line_size(const struct recording *recording);
