/* Records that the recorder makes up, to describe what was there before the first sample. */
#pragma once

#include "record/counters.h"

/* The kernel and its modules, if the plan samples them. */
MUST_CHECK enum sift_status pack_kernel_maps(const struct plan *plan, struct packer *records, struct sift_error *err);
/* The names and maps of the tasks that already run. */
void pack_running_tasks(const struct plan *plan, struct packer *records);
/* What a reader needs to decode the trace, if an event writes one. */
void pack_trace_info(const struct counters *counters, struct packer *records);
