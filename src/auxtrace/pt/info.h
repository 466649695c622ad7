/* What the AUXTRACE_INFO record of an Intel PT trace says. */
#pragma once

#include "file/record.h"

/* Its words, in order. Older recorders wrote fewer. */
enum pt_info_word {
	PT_PMU_TYPE,
	PT_TIME_SHIFT,
	PT_TIME_MULTIPLIER,
	PT_TIME_ZERO,
	PT_HAS_TIME_ZERO,
	PT_TSC_BIT,
	PT_NO_RETURN_COMPRESSION_BIT,
	PT_SWITCH_SOURCE,
	PT_SNAPSHOT_MODE,
	PT_PER_CPU,
	PT_MTC_BIT,
	PT_MTC_PERIOD_BITS,
	PT_TSC_CTC_NUMERATOR,
	PT_TSC_CTC_DENOMINATOR,
	PT_CYC_BIT,
	PT_NOMINAL_RATIO,
	PT_FILTER_LENGTH,
	PT_INFO_WORDS,
};

struct pt_info {
	uint64_t words[PT_INFO_WORDS]; /* 0 from `count` on */
	uint32_t count;
	const char *filter;
	struct words later; /* after the filter */
};

static inline struct pt_info pt_info_of(const struct record *record)
{
	struct pt_info info = { 0 };
	struct cursor in = record_body(record);
	cursor_skip(&in, sizeof(uint64_t));
	while (info.count < PT_INFO_WORDS && cursor_left(&in) >= sizeof(uint64_t))
		info.words[info.count++] = cursor_u64(&in);
	uint64_t length = info.words[PT_FILTER_LENGTH];
	info.filter = cursor_padded_string(&in, length ? round_up(length + 1, 8) : 0);
	info.later = cursor_words(&in, cursor_left(&in) / sizeof(uint64_t));
	return info;
}
