/* For the flags that need all of an instruction trace: see auxtrace/flow/passage.h. */
#pragma once

#include "cli/run.h"

/* In place of run_start_session(). Fails, and names the flag, if there is no such trace. */
MUST_CHECK enum sift_status run_start_passages(struct run *run, const char *flag, struct sift_error *err);
