/* For --kcore: the running kernel's code, symbols and types, as the folder kcore_dir of a recording. */
#pragma once

#include "base/notes.h"
#include "live/events/host.h"
#include "live/record/destination.h"

/* Fails if the kernel's memory may not be read. Ask before recording. */
MUST_CHECK enum sift_status check_kcore(struct host *host, struct sift_error *err);
MUST_CHECK enum sift_status copy_kcore(struct host *host, const struct destination *destination, struct notes *notes,
				       struct sift_error *err);
