/* The command line of `annotate`. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "cli/run.h"
#include "text/annotate/style.h"

struct annotate_request {
	struct annotation_options options;
	struct annotate_style style;
	const char *function; /* NULL for all */
	double least_percent;
	enum choice group;
	bool compact, tui;
	bool skip_empty, skip_missing, quiet;

	bool types;	       /* instead of code */
	const char *type_name; /* NULL for all */
	bool code_with_types, type_stats, instruction_stats;
};

MUST_CHECK enum sift_status parse_annotate_flags(struct annotate_request *request, struct run *run, int argc,
						 char **argv, struct sift_error *err);
