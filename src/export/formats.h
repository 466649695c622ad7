/* The formats that are written from collapsed stacks. Each says which of its options it needs. */
#pragma once

#include "analysis/stacks/collapsed.h"

typedef enum sift_status collapsed_writer(struct out *out, const struct collapsed *collapsed, struct notes *notes,
					  struct sift_error *err);

/* A line for each distinct stack of the first event that has samples, for flame graph scripts. */
collapsed_writer write_folded;
/* Google's profile.proto in gzip. Needs `addresses` and `threads`. */
collapsed_writer write_pprof;
/* The Firefox Profiler's processed format. Needs `threads` and `moments`. */
collapsed_writer write_firefox;
