/* One worker's counts of a session's distinct stacks, by the session's own frames. collect.c merges them. */
#pragma once

#include "analysis/profile/row_counter.h"
#include "analysis/stacks/collapsed.h"
#include "symbols/dwarf/source.h"

/* A distinct stack as a worker sees it. One of a wall-clock profile is followed by the pointer of wait_label(). */
struct raw_stack {
	const struct task *task;
	uint32_t event;
	uint32_t frames[];
};

struct tallier {
	const struct collapsed_options *options;
	const struct collapsed_watcher *also;

	struct stack_table stacks;
	uint32_t number;
	struct time_slots slots;
	uint64_t start, end;
	bool untimed_samples;
	VEC(uint64_t) scratch;
	struct table tasks_by_name;

	/* The first frame of each location stands for the others, so that there are fewer stacks to keep. */
	VEC(uint32_t) stand_ins; /* by frame id: a frame's id plus one */
	struct interner locations;
	VEC(uint32_t) first_frames; /* by the id in `locations` */

	VEC(uint32_t) merged; /* for each of its stacks so far, the merged one */
};

uint32_t wanted_inlined_calls(const struct collapsed_options *options, const struct frame *frame,
			      const struct symbol *calls[MAX_INLINE_DEPTH]);
visit_callback tallier_count;
void tallier_free(struct tallier *tallier);
