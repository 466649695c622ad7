/*
 * Records by a plan: opens its events, starts the command, and copies the kernel's buffers to the output until the
 * command or the tasks end or a signal says stop. The calling thread must be the process's only one,
 * as it takes over signals and waits for any child.
 */
#pragma once

#include "live/events/plan.h"

struct record_summary {
	uint64_t samples, bytes;
	int command_status; /* as a shell gives it; 0 without a command */
};

/* Losses go to the plan's notes. If writing fails midway, the file is valid up to there. */
MUST_CHECK enum sift_status record(struct plan *plan, struct record_summary *summary, struct sift_error *err);
