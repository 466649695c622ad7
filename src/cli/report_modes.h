/* The flags that have `report` show something else than a profile, and which other flags each of them takes. */
#pragma once

#include "cli/report_flags.h"

struct report_mode {
	const char *flag;
	const char *takes; /* for take_only() */
	/* After run_open(). It starts the session. */
	enum sift_status (*show)(struct report_request *request, struct run *run, struct sift_error *err);
};

/* Zeroed for a profile. */
struct report_mode report_mode_of(const struct report_request *request);
/* Refuses the flags that do not go with the mode, or that need another. */
MUST_CHECK enum sift_status check_report_mode(const struct report_request *request, const struct run *run,
					      struct sift_error *err);
/* The first lines of some of perf's reports. */
void print_header_hint(struct out *out, const struct report_request *request);
