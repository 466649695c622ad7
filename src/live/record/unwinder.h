/*
 * Turns stack copies into call chains while they are recorded. The recorder writes into a pipe, and a thread reads that
 * as any recording is read, and writes the file.
 */
#pragma once

#include "engine/rewrite.h"
#include "live/events/plan.h"

struct unwinder {
	const struct plan *plan;
	const struct writer_event *events; /* as the file has them */
	struct writer *file;

	int ends[2];
	uint32_t jobs;
	pthread_t thread;
	bool running;
	enum sift_status status;
	struct sift_error error;
};

/* Start from its first three members. The recording goes to `ends[1]`, in pipe format. */
MUST_CHECK enum sift_status unwinder_start(struct unwinder *unwinder, struct sift_error *err);
/* Ends the pipe and waits for the rest to be written. It may be called again, or without a start. */
MUST_CHECK enum sift_status unwinder_finish(struct unwinder *unwinder, struct sift_error *err);
