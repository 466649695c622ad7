/*
 * What ran or was sampled on each CPU, by slice of time, for events that have too many samples to keep each. If there
 * is room, the sums are also by stack and thread, so that a CPU can narrow the page and be narrowed.
 */
#pragma once

#include "export/html/cells.h"

/* Zeroed, it is empty. */
struct cpu_sums {
	struct breakdown by_stack, totals;
	struct cells stack_cells, total_cells;
	bool too_many_stacks;
	VEC(bool) has_stacks; /* by event */
};

/* One worker's. Zeroed, it is empty. */
struct cpu_counter {
	struct breakdown_counter by_stack, totals;
	VEC(uint32_t) first_stacks; /* by event index, plus one: it stands for all in the totals */
	bool too_many_stacks;
};

/* -1 if it was not recorded, or if the thread waits. */
static inline int32_t cpu_taken_by(const struct visit *visit)
{
	bool waits = visit->event->wall_clock == EVENT_OF_STRETCHES && visit->stretch->state != STATE_RUNNING;
	return waits ? -1 : MAX(visit->sample.cpu, -1);
}

MUST_CHECK enum sift_status cpu_counter_add(struct cpu_counter *counter, const struct counted_sample *sample,
					    struct sift_error *err);
void cpu_counter_settle(struct cpu_counter *counter, const uint32_t *stacks);
void cpu_counter_free(struct cpu_counter *counter);

MUST_CHECK enum sift_status cpu_sums_merge(struct cpu_sums *sums, const struct cpu_counter *counter,
					   struct sift_error *err);
MUST_CHECK enum sift_status cpu_sums_finish(struct cpu_sums *sums, const struct collapsed *collapsed,
					    struct profile_extent profile, const struct call_nodes *tree,
					    struct sift_error *err);
/* An event's `byCpu` or `cpuTotals`, or neither: see page/profile.js. */
void cpu_sums_write(struct json *json, const struct cpu_sums *sums, uint32_t event);
void cpu_sums_free(struct cpu_sums *sums);
