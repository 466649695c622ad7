/* The fields of an attr that are not zero, by name. perf's names for numbers come from the reading host; ours do not.
 */
#pragma once

#include "base/out.h"
#include "file/attr.h"

enum attr_style {
	ATTR_STYLE_HEADER, /* ", type = 0, size = 136" */
	ATTR_STYLE_EVLIST, /* ": type: 0, size: 136" */
};

/* `event_name` says what the config of a tracepoint stands for; it may be NULL. */
void print_attr(struct out *out, const struct attr *attr, const char *event_name, enum attr_style style);
