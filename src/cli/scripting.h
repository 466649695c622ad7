/* The flags of `script` that add to its lines or take their place: Python, filters, the dump, and files by event. */
#pragma once

#include "cli/run.h"
#include "text/script/script.h"

struct scripting {
	const char *script, *starter, *filter_name;
	VEC(char *) filter_arguments;
	bool lists_scripts, lists_filters, dumps, dumps_unsorted, splits;
	struct operands arguments; /* the script's */
	struct flag flags[10];

	struct python *python;
	struct dlfilter *filter;
	char script_path[PATH_MAX];
};

void scripting_init(struct scripting *scripting);
/* After the flags are parsed. SIFT_CANCELLED if they asked for a list, which is then printed. */
MUST_CHECK enum sift_status scripting_check(struct scripting *scripting, struct run *run,
					    const struct given_flags *given, struct sift_error *err);
/* After run_open(), and before the session's options are settled. SIFT_CANCELLED if nothing is left to do. */
MUST_CHECK enum sift_status scripting_start(struct scripting *scripting, struct run *run,
					    struct script_options *options, struct sift_error *err);
/* In place of print_script(). */
MUST_CHECK enum sift_status scripting_run(struct scripting *scripting, struct run *run, struct script_options *options,
					  struct sift_error *err);
/* In any case. Gives `status`, unless that is good and the ending fails. */
MUST_CHECK enum sift_status scripting_end(struct scripting *scripting, enum sift_status status, struct sift_error *err);
