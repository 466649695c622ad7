/*
 * What each function does with its vector registers. A sample's registers are those just before the instruction at its
 * address runs, so they are that instruction's operands. Each distinct address is decoded once per worker.
 */
#pragma once

#include "engine/session.h"

/* Of the samples at floating-point arithmetic. */
struct findings {
	uint64_t seen;	 /* with such a value in an active lane */
	uint64_t unsure; /* without, but some operand was not in the sample */
};

struct simd_counts {
	uint64_t period, samples;
	uint64_t unexamined;	      /* samples whose code is not at hand */
	uint64_t masked;	      /* samples at a masked instruction whose mask was recorded */
	uint64_t lanes, active_lanes; /* summed over those */
	uint64_t floats;	      /* samples at floating-point arithmetic */
	struct findings denormals, not_a_numbers;
};

/* What can tell rows apart. */
enum simd_key { SIMD_BY_OBJECT, SIMD_BY_SYMBOL, SIMD_BY_LINE, SIMD_BY_FILE, SIMD_KEY_COUNT };

struct simd_row {
	const struct event *event;
	const char *labels[SIMD_KEY_COUNT]; /* "" for a key that is not in use; control characters are escaped */
	uint64_t object, symbol;	    /* keep equal names apart */
	struct simd_counts counts;
};

/* Zeroed, it is empty. */
struct simd_profile {
	VEC(struct simd_row) rows; /* by event, then by falling period */
	struct interner labels;
};

/* Runs the session. `keys` has a bit for each one in use. It fails if no event has vector registers. */
MUST_CHECK enum sift_status analyse_simd(const struct recording *recording, struct session *session, uint32_t keys,
					 struct simd_profile *profile, struct sift_error *err);
void simd_profile_free(struct simd_profile *profile);

/* Why the figures may be too low, in samples. */
struct simd_gaps {
	uint64_t without_code, without_registers, partly_recorded;
};

/* Zeroed, it is ready. */
struct simd_worker {
	struct table site_numbers; /* by event and frame; an index plus one */
	VEC(struct simd_site) sites;
	struct simd_gaps gaps;
	uint8_t apart[64]; /* keeps the next worker's counts out of this cache line */
};

/* For a consumer that does its own sums. */
bool has_x86_vectors(const struct recording *recording);
/* The counts of one sample; all zero if its event has no vector registers. False when memory runs out. */
MUST_CHECK bool simd_examine(struct simd_worker *worker, const struct visit *visit, struct simd_counts *counts);
void simd_worker_free(struct simd_worker *worker);
