/* The file that a command makes of its inputs. */
#pragma once

#include "cli/run.h"
#include "cli/whole_file.h"

/* Refuses one of the run's inputs, and a terminal if `binary` names what the output is. */
MUST_CHECK enum sift_status open_output(const struct run *run, const char *path, const char *binary,
					struct whole_file *file, struct sift_error *err);
/* Gives the file its name if `status` and the run are sound, and closes it in any case. */
MUST_CHECK enum sift_status end_output(const struct run *run, struct whole_file *file, enum sift_status status,
				       struct sift_error *err);
