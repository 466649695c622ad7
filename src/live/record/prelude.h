/* Records that the recorder makes up, to describe what was there before the first sample, or is never told. */
#pragma once

#include "live/counters/counters.h"
#include "symbols/kernel/running_kernel.h"

/* The kernel writes no record when a module is loaded. */
struct module_watch {
	struct running_kernel first, last;
	bool looked, changed;
};

/* The kernel, its modules and its BPF programs, if the plan samples them. A zeroed `kernel` is read first. */
MUST_CHECK enum sift_status pack_kernel_maps(const struct plan *plan, struct running_kernel *kernel,
					     struct packer *records, struct sift_error *err);
/* The modules that were loaded since the last look, as of that time. */
MUST_CHECK enum sift_status pack_new_modules(const struct plan *plan, struct module_watch *watch, uint64_t time,
					     struct packer *records, struct sift_error *err);
/* The names and maps of these processes, or of all if the plan takes all; and the cgroups, if it asks for them. */
void pack_running_tasks(const struct plan *plan, const task_ids *processes, struct packer *records);
