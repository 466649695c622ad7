/* The command line of `stat`. */
#pragma once

#include "cli/run.h"
#include "text/stat/counts.h"

#define NO_LOG_FD UINT32_MAX

struct stat_request {
	struct live_options live;
	struct counting_options counting;
	struct count_style style;

	const char *output;
	uint32_t log_fd;
	bool append, quiet, summary, table, clear;

	uint32_t repeats; /* 0 for ever; with `compare`, the pairs */
	const char *before, *after;
	bool compare, sync;
};

/* `request` is zeroed. */
MUST_CHECK enum sift_status parse_stat_flags(struct stat_request *request, struct run *run, int argc, char **argv,
					     struct sift_error *err);
