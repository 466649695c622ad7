/* Arguments that the flags of several commands take. */
#pragma once

#include "analysis/profile/profile.h"
#include "cli/flags.h"

/* The index of the first word that starts with `given`, or -1. */
int find_word(const char *given, const char *const *words, size_t count);

#define FIND_WORD(given, ...)                                                                                          \
	find_word(given, (const char *const[]){ __VA_ARGS__ }, COUNT_OF(((const char *const[]){ __VA_ARGS__ })))

/* Into a double. */
flag_parser parse_percent_limit;
/* Into a bool: whether percentages are relative. */
flag_parser parse_percentage;
/* Into an `enum choice`. */
flag_parser parse_colour;
/* Into a `struct call_graph`. */
flag_parser parse_call_graph;

/* --group makes one group of all events, unless the recording has its own. */
enum event_grouping choose_grouping(enum choice group, const struct recording *recording);

/* A row for a table of flags; `options` are a session's. */
#define STITCH_FLAG(options)                                                                                           \
	{                                                                                                              \
		FLAG_SWITCH, 0, "stitch-lbr", &(options)->stitch_calls, NULL,                                          \
			"complete LBR call stacks from each thread's earlier samples"                                  \
	}
