/* The samples of collapsed stacks summed by event, node, thread and slice of time: all that the page's graph and table
 * need. */
#pragma once

#include "export/html/call_nodes.h"

struct cell {
	uint32_t event;
	bool baseline;
	uint16_t slice; /* always 0 in the baseline */
	uint32_t node, thread;
	uint64_t samples, period;
};

/* Zeroed, it is empty. */
struct cells {
	VEC(struct cell) list; /* in the order of event, baseline, node, thread and slice */
	uint32_t slices;       /* 0 if the samples have no times */
	uint64_t slice_time;   /* each input's slices start with the slot of its first sample */
	bool coarsened;	       /* slices were joined, to keep the page small */
};

/* The collapsed must have the slots of the profile alone. */
MUST_CHECK enum sift_status cells_build(struct cells *cells, const struct collapsed *collapsed,
					struct profile_extent profile, const struct call_nodes *tree,
					struct sift_error *err);
void cells_free(struct cells *cells);
