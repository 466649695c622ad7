#pragma once

#include "base/util.h"

/* What some samples of one event add up to. */
struct event_total {
	uint64_t samples, period;
};

static inline void event_total_add(struct event_total *sum, struct event_total part)
{
	sum->samples += part.samples;
	sum->period += part.period;
}
