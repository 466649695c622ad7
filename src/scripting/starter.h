#pragma once

#include "base/out.h"
#include "file/recording.h"

/* `script -g python`: a script with a handler for each kind of sample in the recording. It imports nothing of perf's.
 */
MUST_CHECK enum sift_status print_starter_script(struct out *out, const struct recording *recording,
						 struct sift_error *err);
