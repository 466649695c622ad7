/* The command line of `report` and `mem report`. */
#pragma once

#include "cli/between.h"
#include "text/registers.h"
#include "text/report/style.h"

struct report_request {
	struct profile_options profile;
	struct report_style style;
	struct given_flags given;

	/* What is not given depends on the recording. */
	enum choice children, branches, group, callers_first, colour;
	bool memory, chains_given, latency, threads;
	uint32_t max_stack;
	char longer_sort[1024]; /* with what the flags of `mem report` add; a layout takes less */

	bool stdio, tui;
	const char *first_filter; /* --symbol-filter, which the browser can drop again */

	bool header, header_only, full_header, stats, dump, simd, tasks, mmaps, waits, calls, total_cycles;
	enum lanes lanes;
	struct between_request between;
	struct thread_counts thread_counts;
};

/* `request` comes zeroed, or with the presets of `mem report`. */
MUST_CHECK enum sift_status parse_report_flags(struct report_request *request, struct run *run, int argc, char **argv,
					       struct sift_error *err);
