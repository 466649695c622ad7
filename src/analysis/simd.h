/*
 * What each function does with its vector registers. A sample's registers are those just before the instruction at its
 * address runs, so they are that instruction's operands. Each distinct address is decoded once per worker.
 */
#pragma once

#include "session/session.h"

struct simd_counts {
	uint64_t period, samples;
	uint64_t masked;		   /* samples at a masked instruction whose mask was recorded */
	uint64_t lanes, active_lanes;	   /* summed over those */
	uint64_t floats;		   /* samples at arithmetic of which some operand was recorded */
	uint64_t denormals, not_a_numbers; /* of those, the ones with such a value in an active lane */
};

struct simd_row {
	const struct event *event;
	const struct frame *frame; /* any of the function's */
	struct simd_counts counts;
};

typedef VEC(struct simd_row) simd_rows;

/* Runs the session. Rows come by event, then by falling period. It fails if no event has vector registers. */
MUST_CHECK enum sift_status analyse_simd(const struct recording *recording, struct session *session, simd_rows *rows,
					 struct sift_error *err);
