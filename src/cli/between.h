/* `report --between`: its flags, and the work that it does in place of a profile. */
#pragma once

#include "cli/run.h"

struct between_request {
	const char *events; /* NULL unless it is asked for */
	uint32_t slowest;
	enum choice nested;
	struct flag flags[4]; /* for a FLAG_GROUP row */
};

void between_init(struct between_request *request);
/* Refuses the flags that do not go with --between, or that need it. */
MUST_CHECK enum sift_status between_check(const struct between_request *request, const struct given_flags *given,
					  struct sift_error *err);
/* After run_open(). It starts the session. */
MUST_CHECK enum sift_status report_between(const struct between_request *request, struct run *run,
					   struct sift_error *err);
