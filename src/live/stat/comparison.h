/* Two commands, counted by turns, so that whatever drifts meanwhile weighs on both alike. */
#pragma once

#include "live/stat/counting.h"

struct compared {
	struct series sides[2], difference; /* the last is of the second less the first, pair by pair */
	double latest[2];
};

struct command_comparison {
	const char *lines[2];	    /* for the shell */
	const char *before, *after; /* lines that run around each, or NULL */
	uint32_t pairs;
	VEC(struct compared) rows; /* by event, and then the elapsed time */
};

/* After a run of each that is not counted. Fails if either command does. */
MUST_CHECK enum sift_status compare_commands(struct command_comparison *comparison, struct counting *counting,
					     struct sift_error *err);

static inline void command_comparison_free(struct command_comparison *comparison)
{
	vec_free(&comparison->rows);
}
