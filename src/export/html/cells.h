/*
 * Samples summed by event, node, thread and slice of time: all that the page needs to narrow them. Those of a breakdown
 * are also summed by item, and their node is any one that has the same sampled function and wait.
 */
#pragma once

#include "export/html/breakdown.h"
#include "export/html/call_nodes.h"
#include "text/json.h"

/* A page may have several breakdowns, so each gets fewer cells than the stacks. */
enum { MOST_BREAKDOWN_CELLS = 100000 };

struct cell {
	uint32_t event;
	bool baseline;
	uint16_t slice;
	uint32_t node, item, thread;
	uint64_t samples, period;
};

/* Zeroed, it is empty. */
struct cells {
	VEC(struct cell) list; /* in the order of their fields, with the slice last */
	uint32_t slices;       /* 0 if the samples have no times */
	uint64_t slice_time;
	/* Wake-ups are summed by both threads, so they get longer slices before they would make all others longer. */
	uint32_t wake_ups; /* their event plus one, or 0 */
	uint64_t wake_up_time;
	bool coarsened; /* slices were joined, to keep the page small */
	bool has_items;
};

/* The moment of a recording that the page calls 0. */
uint64_t page_time_origin(const struct collapsed_input *input);

/* Of a breakdown or, if it is NULL, of the collapsed stacks' own slots. */
MUST_CHECK enum sift_status cells_build(struct cells *cells, const struct collapsed *collapsed,
					struct profile_extent profile, const struct call_nodes *tree,
					const struct breakdown *breakdown, struct sift_error *err);
struct event_total cells_total(const struct cells *cells, uint32_t event, bool baseline);
/* As a `Counts` of page/profile.js. */
void cells_write(struct json *json, const char *key, const struct cells *cells, uint32_t event, bool baseline);
void cells_free(struct cells *cells);
