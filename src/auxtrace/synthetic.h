/* The events that the samples of any hardware trace belong to. They are added to the recording's own. */
#pragma once

#include "file/event.h"

/* Configs of EVENT_HARDWARE. */
enum { SYNTHETIC_CYCLES, SYNTHETIC_INSTRUCTIONS, SYNTHETIC_BRANCHES = 4 };

/* What they take over from the event that recorded the trace. */
struct attr synthetic_attr(const struct attr *source, bool timed);
uint64_t first_synthetic_id(const struct event *source);
/* With a NULL name, it follows from the attr. */
MUST_CHECK enum sift_status add_synthetic_event(struct events *events, const struct attr *attr, uint64_t id,
						const char *name, const struct event **added, struct sift_error *err);
/* The first event of this PMU, else the first of all. */
const struct event *event_of_pmu(const struct events *events, uint32_t pmu_type);
