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
/* After run_open(). It starts the session. */
MUST_CHECK enum sift_status report_between(const struct between_request *request, struct run *run,
					   struct sift_error *err);
