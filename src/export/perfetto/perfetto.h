/*
 * A recording as a Perfetto trace. Workers resolve each sample or stretch into a moment, and one thread at a time turns
 * the moments into packets, in order. Memory follows the distinct threads and stacks.
 */
#pragma once

#include "engine/session.h"

struct perfetto_options {
	const char *event; /* only the events of this name; NULL for all */
	bool inlines;
};

/* Runs the session. `any` tells whether a sample or a stretch was written. */
MUST_CHECK enum sift_status write_perfetto(struct out *out, const struct perfetto_options *options,
					   const struct recording *recording, struct session *session, bool *any,
					   struct sift_error *err);
