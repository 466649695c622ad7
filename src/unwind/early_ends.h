/* Counts of the stacks that ended early, by cause and object. Each worker has its own; a zeroed one is empty. */
#pragma once

#include "symbols/object.h"
#include "unwind/frame_state.h"

struct early_ends {
	struct table counts;
	uint64_t chains_checked; /* UNWIND_NO_FRAME_POINTER counts among these alone */
	bool limit_was_raised;	 /* some chain is longer than the usual limit */
};

/* `object` holds the last frame reached; it may be NULL. These give false when memory runs out. */
MUST_CHECK bool early_ends_count(struct early_ends *ends, enum unwind_status cause, const struct object *object);
MUST_CHECK bool early_ends_merge(struct early_ends *total, const struct early_ends *part);
/* Adds one note for each cause and path, the largest count first. */
MUST_CHECK bool early_ends_note(const struct early_ends *ends, struct notes *notes);
void early_ends_free(struct early_ends *ends);
