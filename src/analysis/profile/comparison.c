#include "analysis/profile/comparison.h"

struct share share_of(const struct histogram *histogram, const struct row *row, uint32_t input)
{
	vec_each(member, &histogram->members)
		if (member->input == input)
			return (struct share){ row_of_event(row, member->event->index) != NULL,
					       row_count(row, member, SLOT_PERIOD), member->total.period };
	return (struct share){ 0 };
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
	int order = COMPARE(b->present, a->present);
	if (!order)
		order = COMPARE(b->has_result, a->has_result);
	if (!order && a->has_result)
		order = COMPARE(b->result, a->result);
	return order ? order : COMPARE(a->position, b->position);
}

bool compare_inputs(const struct histogram *histogram, const struct comparison_options *options, compared_rows *rows)
{
	rows->count = 0;
	vec_each(row, &histogram->rows) {
		if (options->only_pairs && !is_pair(histogram, *row))
			continue;
		struct compared_row compared = { *row, rows->count };
		struct share other = share_of(histogram, *row, options->order);
		/* Cycles order the blocks within a row. */
compared.present = options->order && options->method != COMPARE_CYCLES && other.present;
		compared.has_result = compared.present &&
				      compare_shares(options, share_of(histogram, *row, 0), other, &compared.result);
		if (options->method == COMPARE_DELTA_SIZE && compared.result < 0)
			compared.result = -compared.result;
		if (!vec_append(rows, compared))
			return false;
	}
	vec_sort(rows, compare_results);
	return true;
}
