/*
 * Fits a section's sums into the page. The totals matter most, so it first gives up ways to narrow them: many threads
 * count by name, and time gets coarser until it is one slice. Only then are the rarest items left out.
 */
#pragma once

#include "export/html/cells.h"

/* What a section needs of the rest of the page. */
struct page_stacks {
	const struct collapsed *collapsed;
	struct profile_extent profile;
	const struct call_nodes *tree;
	const struct cells *cells;
};

/* Zeroed, it is empty. */
struct section_cells {
	struct cells cells;
	bool by_name;	  /* a thread may have the samples of its namesakes */
	uint64_t dropped; /* samples */
};

/* It may change the breakdown's stacks. */
MUST_CHECK enum sift_status section_cells_build(struct section_cells *built, struct breakdown *breakdown,
						size_t item_count, const struct page_stacks *stacks,
						struct sift_error *err);
void section_cells_free(struct section_cells *built);
