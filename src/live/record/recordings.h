/* How each recording of a run starts and ends. With --switch-output there are several. */
#pragma once

#include "live/record/state.h"

/* The header, and what was there before the first sample, but for the tasks. */
MUST_CHECK enum sift_status recorder_start_file(struct recorder *recorder, struct sift_error *err);
/* Once the recording is whole. */
MUST_CHECK enum sift_status recorder_hand_over(struct recorder *recorder, struct sift_error *err);
MUST_CHECK enum sift_status recorder_switch_output(struct recorder *recorder, struct sift_error *err);
/* What was written before a failure is kept, though not in an earlier recording's place. */
void recorder_salvage(struct recorder *recorder, bool finished, struct sift_error *err);
void recorder_note_losses(const struct recorder *recorder, uint64_t lost_by_count);
