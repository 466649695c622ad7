/* A collapsed's samples over time, with a track for each thread and event. */
#pragma once

#include "analysis/stacks/collapsed.h"

struct track_key {
	uint32_t input, event;
	int32_t pid, tid;
};

struct tick {
	uint64_t time; /* since the start of its recording */
	uint64_t period;
	uint32_t stack;
};

struct track {
	struct track_key key;
	VEC(struct tick) ticks; /* by time */
	const char *name;	/* the thread's last */
	const char *process_name;
};

struct tracks {
	VEC(struct track) list;
	bool several_events;
};

/* `tracks` is zeroed, and the collapsed stacks has `threads` and `moments`. False when memory runs out. */
MUST_CHECK bool tracks_make(struct tracks *tracks, const struct collapsed *collapsed);
void tracks_free(struct tracks *tracks);
/* The median of some gaps between the samples of the busiest track, in nanoseconds. */
uint64_t tracks_usual_interval(const struct tracks *tracks);
