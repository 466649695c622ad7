/* `report --tasks` and `--mmaps`: the tree of threads as it stands at the end of the recording. */
#pragma once

#include "engine/session.h"

/* Runs the session, which must keep exited threads. */
MUST_CHECK enum sift_status print_tasks(struct out *out, struct session *session, bool with_maps,
					struct sift_error *err);
