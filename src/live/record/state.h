/* One run of `record`, as its control (recorder.c), its rounds and its files share it. */
#pragma once

#include "live/counters/supervisor.h"
#include "live/counters/tracer.h"
#include "live/record/drainers.h"
#include "live/record/prelude.h"
#include "live/record/wait_watcher.h"

struct recorder {
	struct plan *plan;
	const struct live_options *options;
	struct supervisor supervisor;
	struct counters counters;
	struct tracer *tracer;
	struct drainers drainers;
	struct wait_watcher waits;
	struct output output;
	struct module_watch modules;
	struct packer records, traced; /* on their way to the output */

	/* Of the recordings that are finished. */
	struct output_tally tally;
	uint64_t bytes;
	VEC(char *) dumps;

	int32_t first_pid; /* of the command, even after it has ended */

	int64_t next_round, next_sweep, next_switch;
	bool paused, nearly_overflowed, stopped;
};

static inline uint64_t recorded_size(const struct recorder *recorder)
{
	return writer_size(recorder->output.file) + drainers_size(&recorder->drainers);
}
