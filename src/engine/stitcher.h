/*
 * --stitch-lbr. The processor keeps open calls in a ring of registers, so a deep stack loses its outermost ones. If the
 * oldest call of a sample is still in the register where the thread's sample before had it, then what lay beyond it
 * there is taken to be open still.
 */
#pragma once

#include "base/table.h"
#include "file/recording.h"
#include "file/sample.h"

/* Zeroed, it is at the start. */
struct stitcher {
	struct table threads;
	uint64_t registers; /* 0 until a recording has told */
};

/*
 * Samples must come in order of time. `entries` gets the sample's own and then the restored ones, in `arena`; it is
 * left alone if there are none of those. False when memory runs out.
 */
MUST_CHECK bool stitch_calls(struct stitcher *stitcher, const struct recording *recording, const struct event *event,
			     const struct sample *sample, struct arena *arena, struct words *entries);
/* Warns if nothing could be stitched. */
void stitcher_finish(const struct stitcher *stitcher, const struct recording *recording);
void stitcher_free(struct stitcher *stitcher);
