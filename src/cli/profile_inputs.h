/* One profile of all of a run's inputs. */
#pragma once

#include "analysis/profile.h"
#include "cli/run.h"

/* Reads the run's session and then those of its further inputs. Call profile_free() after a failure too. */
MUST_CHECK enum sift_status profile_inputs(struct run *run, const struct profile_options *options,
					   struct profile **profile, struct sift_error *err);
