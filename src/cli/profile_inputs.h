/* What `report` and `diff` share: one profile of all of a run's inputs, and the look of its table. */
#pragma once

#include "cli/run.h"
#include "text/report/style.h"

enum { USUAL_TIME_QUANTUM = 100 * 1000 * 1000 };

/* Reads the run's session and then those of its further inputs. Call profile_free() after a failure too. */
MUST_CHECK enum sift_status profile_inputs(struct run *run, const struct profile_options *options,
					   struct profile **profile, struct sift_error *err);
/* Sets what follows from the terminal, the filters and --jobs. */
void style_for_run(struct report_style *style, enum choice colour, const struct run *run);
MUST_CHECK enum sift_status check_separator(const struct report_style *style, struct sift_error *err);
