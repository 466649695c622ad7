/* The kernel's generic events by their names, and what kind an event or a PMU is of. */
#pragma once

#include "file/attr.h"
#include "file/format.h"

/* Sets the type and config of one of the kernel's generic events, such as "cycles". False if there is none. */
bool find_generic_event(const char *name, struct attr *attr);
/* The other name of a generic event, or NULL. */
const char *generic_event_alias(const char *name);

static inline bool is_trace_pmu(const char *name)
{
	return starts_with(name, "arm_spe");
}

static inline bool is_generic_hardware(const struct attr *attr)
{
	return attr->type == EVENT_HARDWARE || attr->type == EVENT_HW_CACHE;
}
