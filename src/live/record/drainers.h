/* For --threads: each group of CPUs has a thread that copies their rings to a part of the directory. */
#pragma once

#include "live/record/output.h"

struct drainers {
	struct counters *counters;
	struct output *output;
	VEC(struct drainer *) list;
	atomic_bool ending, failed;
};

/* Start from its first two members. Stop them after a failure too. */
MUST_CHECK enum sift_status drainers_start(struct drainers *drainers, struct sift_error *err);
/* Waits for them to write what is left. It may be called again. */
MUST_CHECK enum sift_status drainers_stop(struct drainers *drainers, struct sift_error *err);
uint64_t drainers_size(const struct drainers *drainers);
void drainers_free(struct drainers *drainers);
