/*
 * What the timeline draws: each sample and each stretch, with its own time, CPU and waker. Either kind is kept only if
 * all of it fits. Else the timeline draws the page's sums by slice of time, and those of cpu_sums.h.
 */
#pragma once

#include "export/html/cpu_sums.h"
#include "export/html/page_input.h"

enum mark_kind { MARKS_OF_SAMPLES, MARKS_OF_STRETCHES, MARK_KINDS };

typedef VEC(struct mark) mark_list;

/* Zeroed, it is empty. */
struct marks {
	_Atomic uint32_t seen[MARK_KINDS]; /* by all workers; it stops soon after the limit */
	mark_list lists[MARK_KINDS];
	struct cpu_sums by_cpu;
};

/* One worker's. Zeroed, it is empty. */
struct mark_counter {
	mark_list lists[MARK_KINDS];
	struct cpu_counter by_cpu;
};

MUST_CHECK enum sift_status mark_counter_add(struct mark_counter *counter, struct marks *marks,
					     const struct counted_sample *sample, struct sift_error *err);
/* `stacks` is as a collapsed_watcher gets it. */
void mark_counter_settle(struct mark_counter *counter, const uint32_t *stacks);
void mark_counter_free(struct mark_counter *counter);

/* While the counter's session lives. */
MUST_CHECK enum sift_status marks_merge(struct marks *marks, const struct mark_counter *counter,
					struct page_texts *texts, struct sift_error *err);
/* After the last recording. */
MUST_CHECK enum sift_status marks_finish(struct marks *marks, const struct collapsed *collapsed,
					 struct profile_extent profile, const struct call_nodes *tree,
					 struct sift_error *err);
/* An event's `marks`, or else its sums by CPU. False when memory runs out. */
MUST_CHECK bool marks_write(struct json *json, const struct marks *marks, uint32_t event);
void marks_free(struct marks *marks);
