/* Samples over time, with a track for each thread and event. */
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
	size_t sample_count;
	VEC(struct tick) ticks; /* by time; only while it is loaded */
	const char *name;	/* the thread's last */
	const char *process_name;
};

struct tracks {
	const struct collapsed *collapsed;
	uint32_t *track_of_stack;
	VEC(struct track) list;
	size_t first_loaded, end_loaded;
	uint64_t usual_interval; /* the median of some gaps between the samples of the busiest track, in nanoseconds */
	bool several_events;
};

/* `tracks` is zeroed, and `collapsed` was made with `threads` and `moments`. */
MUST_CHECK enum sift_status tracks_make(struct tracks *tracks, const struct collapsed *collapsed,
					struct sift_error *err);
/* Gives a track its ticks, and as many of the next ones as a fixed amount of memory holds. The others lose theirs. */
MUST_CHECK enum sift_status tracks_load(struct tracks *tracks, size_t index, struct sift_error *err);
void tracks_free(struct tracks *tracks);
