#include "text/stat/comparison.h"

#include <math.h>

static const char *verdict(const struct compared *row)
{
	if (fabs(row->difference.mean) > series_margin(&row->difference))
		return row->difference.mean > 0 ? "more" : "less";
	return series_margin(&row->difference) > 0 ? "within noise" : "same";
}

static void print_row(struct out *out, const struct compared *row, const char *name, const char *unit,
		      const struct count_style *style)
{
	double a = row->sides[0].mean, b = row->sides[1].mean, change = row->difference.mean,
	       margin = series_margin(&row->difference);
	const char *gap = style->separator;
	if (style->json) {
		out_text(out, "{\"event\" : ");
		print_json_text(out, name);
		out_text(out, ", \"unit\" : ");
		print_json_text(out, unit);
		out_printf(out,
			   ", \"a\" : %f, \"b\" : %f, \"difference\" : %f, \"margin\" : %f, \"pairs\" : %u, "
			   "\"verdict\" : \"%s\"}\n",
			   a, b, change, margin, row->difference.count, verdict(row));
	} else if (gap) {
		print_separated_text(out, name, gap);
		out_printf(out, "%s%s%s%f%s%f%s%f%s%f%s%u%s%s\n", gap, unit, gap, a, gap, b, gap, change, gap, margin,
			   gap, row->difference.count, gap, verdict(row));
	} else {
		out_printf(out, style->grouped_digits ? "%'18.2f %'18.2f %-4s " : "%18.2f %18.2f %-4s ", a, b, unit);
		out_name(out, name, -24);
		out_printf(out, a > 0 ? " %+9.2f%% +- %6.2f%%  %s\n" : " %+10.2f +- %7.2f  %s\n",
			   a > 0 ? 100 * change / a : change, a > 0 ? 100 * margin / a : margin, verdict(row));
	}
}

void print_command_comparison(struct out *out, const struct command_comparison *comparison,
			      const struct counting *counting, const struct count_style *style)
{
	const struct compared *elapsed = &vec_last(&comparison->rows);
	if (is_plain(style)) {
		out_printf(out, "\n Performance counter comparison (%u pairs of runs):\n", elapsed->difference.count);
		for (size_t side = 0; side < 2; side++) {
			out_printf(out, "\n %c: ", "AB"[side]);
			out_name(out, comparison->lines[side], 0);
		}
		out_printf(out, "\n\n%18s %18s %30s B against A, with 95%% confidence\n", "A", "B", "");
	}
	for (size_t i = 0; i < counting->plan->events.count; i++)
		if (is_event_shown(counting, i) && comparison->rows.items[i].difference.count > 1)
			print_row(out, &comparison->rows.items[i], shown_event_name(&counting->table, i),
				  counting->plan->events.items[i].unit ?: "", style);
	print_row(out, elapsed, "time elapsed", "msec", style);
	out_text(out, is_plain(style) ? "\n" : "");
}
