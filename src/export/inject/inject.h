/*
 * Makes one recording of another. Each kind of change is a stage that reads a recording and writes one, so that any of
 * them can be combined; between two stages the recording is in a temporary file.
 */
#pragma once

#include "export/inject/options.h"

/* `recording` is newly opened, and is used up. Unless `piped`, `fd` is an empty regular file. */
MUST_CHECK enum sift_status inject(struct recording *recording, const struct inject_options *options, int fd,
				   bool piped, struct sift_error *err);
