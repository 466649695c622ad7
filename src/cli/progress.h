/* A progress bar on standard error, for work that turns out to be long. */
#pragma once

#include "base/util.h"

struct progress {
	uint64_t next_drawing; /* on the monotonic clock */
	bool visible;
};

/* Shows the bar at once; else it appears after half a second of updates. */
void progress_show(struct progress *progress);
void progress_update(struct progress *progress, uint64_t done, uint64_t total);
void progress_erase(struct progress *progress);
