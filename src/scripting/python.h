/*
 * `script -s`. Python stays on the program's first thread, where its signal handlers, SQLite and GUI toolkits want it.
 * The session runs beside it, and its workers resolve the samples and send them over in parcels.
 */
#pragma once

#include "base/config.h"
#include "text/script/script.h"

struct python;

struct python_options {
	const char *path;
	char **arguments; /* ends with NULL */
	const struct config *config;
	struct session_options *session; /* trace_begin() may change its itrace */
	int *exit_status;		 /* for sys.exit() */
};

/*
 * Here and below, SIFT_CANCELLED says that the script has ended the run, and a traceback goes to standard error.
 * Loads the script and calls its trace_begin(). Call python_end() even after a failure.
 */
MUST_CHECK enum sift_status python_start(const struct python_options *options, struct python **python,
					 struct sift_error *err);
/* As print_script(), with the script's handlers in place of the samples' lines; then calls trace_end(). */
MUST_CHECK enum sift_status python_run(struct python *python, const struct script_options *options,
				       const struct recording *recording, struct session *session,
				       struct sift_error *err);
/* Gives `status`, unless that is good and the script's output cannot be written. `python` may be NULL. */
MUST_CHECK enum sift_status python_end(struct python *python, enum sift_status status, struct sift_error *err);
