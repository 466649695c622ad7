/* The rows of a profile whose inputs stand side by side (GROUP_INPUTS), each input compared with the first. */
#pragma once

#include "analysis/profile/profile.h"

enum comparison_method {
	COMPARE_DELTA,
	COMPARE_DELTA_SIZE,
	COMPARE_RATIO,
	COMPARE_CYCLES,
	COMPARE_AMOUNT,
	COMPARE_WEIGHTED
};

struct comparison_options {
	enum comparison_method method;
	uint32_t baseline_weight, weight; /* for COMPARE_WEIGHTED */
	uint32_t order;			  /* the input whose result orders the rows; 0 for the baseline's share */
	bool only_pairs;		  /* only the rows that the baseline and another input both have */
};

/* What one input has in a row. */
struct share {
	bool present;
	uint64_t period, total;
	double variance; /* of the period, were it sampled again */
};

struct compared_row {
	const struct row *row;
	size_t position; /* in the histogram */
	long double result;
	bool present, has_result; /* in the input that gives the order */
	bool noise;		  /* and so it comes after the others; only where amounts are compared */
};

typedef VEC(struct compared_row) compared_rows;

struct share share_of(const struct histogram *histogram, const struct row *row, uint32_t input);
/* The same of all rows together. */
struct share share_of_rows(const struct histogram *histogram, uint32_t input);
/* Whether the periods differ by less than two standard deviations of sampling. */
bool is_within_noise(struct share baseline, struct share other);
/* Percentage points, a ratio or a difference of periods. False where the method needs a baseline. */
bool compare_shares(const struct comparison_options *options, struct share baseline, struct share other,
		    long double *result);
/* Fills `rows`, in order. False when memory runs out. */
MUST_CHECK bool compare_inputs(const struct histogram *histogram, const struct comparison_options *options,
			       compared_rows *rows);
