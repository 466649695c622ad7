/* The header and the events in their public form. They are copied at the start, since a pipe's may still change. */
#pragma once

#include "file/recording.h"

struct description {
	struct sift_header header;
	VEC(const char *) command_line;
	VEC(struct sift_event) events;
};

/* `description` comes zeroed. Its texts are the recording's. False when memory runs out. */
MUST_CHECK bool describe_recording(struct description *description, const struct recording *recording);
void description_free(struct description *description);
