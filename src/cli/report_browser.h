/* When `report` opens the terminal browser, and how. */
#pragma once

#include "cli/report_flags.h"
#include "text/waits.h"

/* Leaves the decision in request->tui. Before the session is made. */
MUST_CHECK enum sift_status choose_browser(struct report_request *request, struct run *run, struct sift_error *err);
MUST_CHECK enum sift_status open_browser(const struct report_request *request, struct run *run,
					 const struct profile *profile, const struct waits *waits,
					 struct sift_error *err);
