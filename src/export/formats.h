/* The formats that are written from a census. Each says which of its options it needs. */
#pragma once

#include "analysis/census.h"

typedef enum sift_status census_writer(struct out *out, const struct census *census, struct notes *notes,
				       struct sift_error *err);

/* A line for each distinct stack of the first event that has samples, for flame graph scripts. */
census_writer write_folded;
/* Google's profile.proto in gzip. Needs `addresses` and `threads`. */
census_writer write_pprof;
/* The Firefox Profiler's processed format. Needs `threads` and `moments`. */
census_writer write_firefox;
