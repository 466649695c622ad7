#include "text/report/diff_totals.h"

#include "file/off_cpu.h"
#include "text/duration.h"
#include "text/report/percent.h"

void print_amount(struct out *out, const struct histogram *histogram, uint64_t period)
{
	if (event_counts_time(histogram->members.items->event))
		print_duration(out, period, 0);
	else
		out_unsigned(out, period, 0);
}

static void print_total(struct out *out, const struct histogram *histogram, const char *start, uint64_t period)
{
	AUTO(out_free) struct out padded = { 0 };
	print_amount(&padded, histogram, period);
	const char *text = out_string(&padded);
	out_printf(out, "%s%.*s", start, (int)strlen(text) - ends_with(text, " "), text);
}

void print_diff_totals(struct out *out, const struct profile *profile, const struct histogram *histogram,
		       const struct comparison_options *comparison)
{
	struct share baseline = share_of_rows(histogram, 0);
	for (uint32_t input = 1; input < profile->inputs; input++) {
		struct share other = share_of_rows(histogram, input);
		size_t changed = 0;
		vec_each(row, &histogram->rows)
			changed += !is_within_noise(share_of(histogram, *row, 0), share_of(histogram, *row, input));
		print_total(out, histogram, "# Total: ", baseline.period);
		print_total(out, histogram, " -> ", other.period);
		if (baseline.period)
			out_printf(out, " (%+.1f%%%s)", percent_of(other.period, baseline.period) - 100,
				   is_within_noise(baseline, other) ? ", within sampling noise" : "");
		out_printf(out, "; %zu of %zu rows moved by more than noise\n", changed, histogram->rows.count);
	}
	if (comparison->method <= COMPARE_DELTA_SIZE)
		out_text(out, "# These are changes of shares; -c amount shows what became faster or slower.\n");
	out_text(out, "#\n");
}
