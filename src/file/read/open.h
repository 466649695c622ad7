/* Opens a file, a pipe, a directory or an archive as a recording. */
#pragma once

#include "file/recording.h"

/* Problems that leave something to read go to `notes`, which must outlive the recording. */
MUST_CHECK enum sift_status recording_open(const char *path, struct notes *notes, struct recording **opened,
					   struct sift_error *err);
void recording_close(struct recording *recording);
