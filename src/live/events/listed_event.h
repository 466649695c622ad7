/* An event that can be asked for by name. */
#pragma once

#include "base/vec.h"

enum event_kind {
	KIND_TRACEPOINT,
	KIND_HARDWARE,
	KIND_CACHE,
	KIND_SOFTWARE,
	KIND_TOOL,
	KIND_PMU,
	KIND_VENDOR,
	EVENT_KINDS
};

struct listed_event {
	enum event_kind kind;
	const char *name;
	const char *alias, *pmu, *description; /* each may be NULL */
};

struct event_catalog {
	struct listed_event *items;
	size_t count, capacity;
};
