/* The command line of `record`, `mem record` and `c2c record`. */
#pragma once

#include "cli/run.h"
#include "live/events/options.h"

struct record_request {
	struct live_options options;
	bool quiet, dry_run;
};

/* `request` is zeroed. `own` are further flags, whose letters go before record's; `usage` names the command. */
MUST_CHECK enum sift_status parse_record_flags(struct record_request *request, const char *usage, struct flag *own,
					       struct run *run, int argc, char **argv, struct sift_error *err);
