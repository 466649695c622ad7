/*
 * A recording with all the files that its symbols come from, as one tar file. These lie as in a build-id cache, so that
 * perf can use it too once it is unpacked into ~/.debug.
 */
#pragma once

#include "engine/session.h"

/* Runs the session. `name` chooses the compression by its ending. */
MUST_CHECK enum sift_status write_archive(struct out *out, const char *name, const struct recording *recording,
					  struct session *session, struct sift_error *err);
