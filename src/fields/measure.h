/* The columns that sum something over the samples of a row. To add one, add a row to the table. */
#pragma once

#include "fields/sort_key.h"

/* Every row starts with these sums. */
enum { SLOT_SAMPLES, SLOT_PERIOD, FIXED_SLOTS };

enum measure_kind {
	MEASURE_SHARE,	   /* the sum as a percentage of the event's total period */
	MEASURE_CHILDREN,  /* the same, with the periods of all that the row's code calls */
	MEASURE_COUNT,	   /* the sum itself */
	MEASURE_AVERAGE,   /* the sum over the number of samples */
	MEASURE_BREAKDOWN, /* a share for each of several parts */
	MEASURE_RATE,	   /* the sum as a percentage of `whole`, set like a key */
	MEASURE_QUOTIENT,  /* the sum, over `whole` if there is one, set like a key */
};

enum { BREAKDOWN_PARTS = 7 };

struct measure {
	const char *name, *header;
	enum measure_kind kind;
	uint8_t width;
	uint8_t slot; /* which fixed sum it shows, if it has neither callback */
	/* What a sample adds. */
	uint64_t (*amount)(const struct key_input *input, uint64_t period);
	uint64_t (*whole)(const struct key_input *input, uint64_t period); /* or NULL; it has the next slot */
	/* Of a breakdown: the part that gets the sample's period. */
	uint32_t (*part)(const struct key_input *input);
	const char *parts[BREAKDOWN_PARTS]; /* titles; the last one is for all others */
	bool of_latency;		    /* it sums latency_of() in place of the period */
};

static inline bool is_set_like_key(const struct measure *measure)
{
	return measure->kind == MEASURE_RATE || measure->kind == MEASURE_QUOTIENT;
}

/* A sample's share of the wall clock: its period over the parallelism. The unit keeps a period of 1 from vanishing. */
static inline uint64_t latency_of(const struct visit *visit, uint64_t period)
{
	enum { UNITS_PER_PERIOD = 5040 };
	return period * UNITS_PER_PERIOD / parallelism_of(visit);
}

/* Ends with a zeroed row. */
extern const struct measure measures[];
