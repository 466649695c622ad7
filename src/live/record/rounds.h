/* Moves what the kernel's buffers hold to the output, and parts it into rounds. */
#pragma once

#include "live/record/state.h"

MUST_CHECK enum sift_status recorder_drain(struct recorder *recorder, struct sift_error *err);
MUST_CHECK enum sift_status recorder_look_at_waits(struct recorder *recorder, struct sift_error *err);
/* `with_snapshot` also takes the buffers that are overwritten. */
MUST_CHECK enum sift_status recorder_end_round(struct recorder *recorder, bool with_snapshot, struct sift_error *err);
