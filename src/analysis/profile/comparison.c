#include "analysis/profile/comparison.h"

/* Each sample stands for a like amount. But a wait is measured, however long it is. */
static double variance_of(const struct event *event, uint64_t period, uint64_t samples)
{
	enum { WORTH_OF_MEASURED = 1000000 };
	double worth = samples ? (double)period / (double)samples : 0;
	return (double)period * (event->wall_clock || event->off_cpu ? MIN(worth, WORTH_OF_MEASURED) : worth);
}

struct share share_of(const struct histogram *histogram, const struct row *row, uint32_t input)
{
	vec_each(member, &histogram->members) {
		if (member->input != input)
			continue;
		uint64_t period = row_count(row, member, SLOT_PERIOD);
		return (struct share){ row_of_event(row, member->event->index) != NULL, period, member->total.period,
				       variance_of(member->event, period, row_count(row, member, SLOT_SAMPLES)) };
	}
	return (struct share){ 0 };
}

struct share share_of_rows(const struct histogram *histogram, uint32_t input)
{
	struct share sum = { 0 };
	vec_each(row, &histogram->rows) {
		struct share part = share_of(histogram, *row, input);
		sum = (struct share){ sum.present || part.present, sum.period + part.period, part.total,
				      sum.variance + part.variance };
	}
	return sum;
}

bool is_within_noise(struct share baseline, struct share other)
{
	double change = (double)other.period - (double)baseline.period;
	return other.period == baseline.period || change * change < 4 * (baseline.variance + other.variance);
}

static double percent_of_total(struct share share)
{
	return percent_of(share.period, share.total);
}

bool compare_shares(const struct comparison_options *options, struct share baseline, struct share other,
		    long double *result)
{
	switch (options->method) {
	case COMPARE_RATIO:
		*result = baseline.period ? (double)other.period / (double)baseline.period : 0;
		return baseline.period;
	case COMPARE_AMOUNT:
		*result = (long double)other.period - (long double)baseline.period;
		return true;
	case COMPARE_WEIGHTED:
		*result = (long double)other.period * options->weight -
			  (long double)baseline.period * options->baseline_weight;
		return baseline.present;
	default:
		*result = percent_of_total(other) - percent_of_total(baseline);
		return true;
	}
}

static bool is_pair(const struct histogram *histogram, const struct row *row)
{
	return row->peer != row && share_of(histogram, row, 0).present;
}

/* The histogram's own order is by the baseline's period, and then by the others'. */
static int compare_results(const void *left, const void *right)
{
	const struct compared_row *a = left, *b = right;
	int order = COMPARE(a->noise, b->noise) ?: COMPARE(b->present, a->present);
	if (!order)
		order = COMPARE(b->has_result, a->has_result);
	if (!order && a->has_result)
		order = COMPARE(b->result, a->result);
	return order ? order : COMPARE(a->position, b->position);
}

static struct compared_row compare_row(const struct histogram *histogram, const struct comparison_options *options,
				       const struct row *row, size_t position)
{
	struct compared_row compared = { row, position };
	enum comparison_method method = options->method;
	/* Cycles order the blocks within a row. */
	if (!options->order || method == COMPARE_CYCLES)
		return compared;
	struct share baseline = share_of(histogram, row, 0), other = share_of(histogram, row, options->order);
	compared.present = other.present || method == COMPARE_AMOUNT;
	compared.has_result = compared.present && compare_shares(options, baseline, other, &compared.result);
	compared.noise = (method == COMPARE_AMOUNT || method == COMPARE_RATIO) && is_within_noise(baseline, other);
	if ((method == COMPARE_DELTA_SIZE || method == COMPARE_AMOUNT) && compared.result < 0)
		compared.result = -compared.result;
	return compared;
}

bool compare_inputs(const struct histogram *histogram, const struct comparison_options *options, compared_rows *rows)
{
	rows->count = 0;
	vec_each(row, &histogram->rows) {
		if (options->only_pairs && !is_pair(histogram, *row))
			continue;
		if (!vec_append(rows, compare_row(histogram, options, *row, rows->count)))
			return false;
	}
	vec_sort(rows, compare_results);
	return true;
}
