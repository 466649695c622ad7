/* From a stretch of a thread's life to the samples that a consumer sees of it. */
#pragma once

#include "engine/worker.h"

/* A recorded sample that lends its stack. Without an event there is none. */
struct stack_source {
	const struct event *event;
	struct record record;
};

struct stretch_request {
	struct stretch stretch;
	const struct live_thread *thread;
	uint64_t length, end; /* the end may be NO_TIME */
	int32_t cpu;
	struct stack_source stack;
	bool in_kernel; /* without a stack */
	/* The sample of the wake-up that ended it, if that was recorded. */
	const struct live_thread *waker;
	struct stack_source wake_up;
};

struct wall_clock_events {
	const struct event *stretches, *wake_ups;
};

/* Adds the two events to the recording. */
MUST_CHECK enum sift_status wall_clock_events_add(struct recording *recording, struct wall_clock_events *events,
						  struct sift_error *err);
/* The sources' bytes are copied. */
MUST_CHECK enum sift_status add_stretch_item(struct batches *batches, const struct wall_clock_events *events,
					     const struct stretch_request *request, struct sift_error *err);
