/* Which binaries a recording needs. Lists are sorted by path and have no repeats. */
#pragma once

#include "engine/session.h"

struct binary {
	const char *path;
	struct build_id build_id; /* its size is 0 if none was recorded */
	struct build_id key;	  /* under which the build-id cache would keep it; size 0 if it would not */
};

typedef VEC(struct binary) binary_list;

/* Those that the header lists. */
MUST_CHECK enum sift_status list_declared_binaries(const struct recording *recording, binary_list *binaries,
						   struct sift_error *err);
/* Those that hold a sample's address or one of its callers. It runs the session, which the paths belong to. */
MUST_CHECK enum sift_status list_sampled_binaries(struct session *session, binary_list *binaries,
						  struct sift_error *err);
