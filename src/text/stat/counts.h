/* Counts as `perf stat` prints them: as text, with a separator, or as lines of JSON. */
#pragma once

#include "live/stat/counting.h"

struct count_style {
	const char *separator; /* or NULL */
	bool json, only_metrics, hide_zeros;
	bool grouped_digits; /* as the locale has them */
};

static inline bool is_plain(const struct count_style *style)
{
	return !style->separator && !style->json;
}

/* `time` is that of an interval, in nanoseconds; or 0. */
void print_counts(struct out *out, const struct counting *counting, const struct count_style *style, uint64_t time);
/* The line above the intervals of the plain text, or above --metric-only. */
void print_count_heading(struct out *out, const struct counting *counting, const struct count_style *style, bool timed);
/* As perf shows it: the family's, where several PMUs are summed. */
const char *shown_event_name(const struct count_table *table, size_t event);
/* False for one that is summed into another, or that only a metric asked for and the machine lacks. */
bool is_event_shown(const struct counting *counting, size_t event);
/* In quotes, with JSON's escapes. */
void print_json_text(struct out *out, const char *text);
/* A field of separated values, in quotes if it must be. */
void print_separated_text(struct out *out, const char *text, const char *separator);
