/* The kernel's generic events by their names, and what kind an event or a PMU is of. */
#pragma once

#include "file/attr.h"
#include "file/format.h"

/* Sets the type and config of one of the kernel's generic events, such as "cycles". False if there is none. */
bool find_generic_event(const char *name, struct attr *attr);
/* The other name of a generic event, or NULL. */
const char *generic_event_alias(const char *name);

/* The enum aux_kind of a PMU whose trace can be recorded, or 0. */
static inline uint8_t trace_kind_of(const char *pmu)
{
	if (starts_with(pmu, "arm_spe"))
		return AUX_ARM_SPE;
	return same_text(pmu, "intel_pt") ? AUX_INTEL_PT : same_text(pmu, "cs_etm") ? AUX_CORESIGHT : 0;
}

static inline bool is_generic_hardware(const struct attr *attr)
{
	return attr->type == EVENT_HARDWARE || attr->type == EVENT_HW_CACHE;
}
