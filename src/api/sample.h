/* A visit in the form that the public header promises, which stays as it is when the engine's changes. */
#pragma once

#include "engine/session.h"

struct known_line {
	const char *file;
	uint32_t line;
	bool looked_up;
};

struct public_sample {
	struct sift_sample fields; /* first, as the public calls get its address */
	const struct recording *recording;
	uint32_t flags; /* of sift_options */

	const struct visit *visit;
	struct sift_frame frame;
	VEC(struct sift_frame) stack;
	VEC(struct sift_branch) branches;
	VEC(struct known_line) lines; /* by frame id */
};

MUST_CHECK enum sift_status public_sample_fill(struct public_sample *sample, const struct visit *visit,
					       struct sift_error *err);
void public_sample_free(struct public_sample *sample);
