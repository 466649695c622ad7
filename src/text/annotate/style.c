#include "text/annotate/style.h"

#include <inttypes.h>

#include "text/report/percent.h"

int32_t count_width(const struct annotate_style *style)
{
	return style->form == COUNT_PERIOD ? 12 : 8;
}

const char *count_heading(const struct annotate_style *style)
{
	if (style->form == COUNT_PERIOD && style->executions)
		return "Executed";
	return style->form == COUNT_PERIOD ? "Period" : style->form == COUNT_SAMPLES ? "Samples" : "Percent";
}

double count_percent(const struct annotate_style *style, struct event_total part, struct event_total whole)
{
	return style->by_samples ? percent_of(part.samples, whole.samples) : percent_of(part.period, whole.period);
}

void print_count(struct out *out, const struct annotate_style *style, struct event_total part, struct event_total whole)
{
	double percent = count_percent(style, part, whole);
	const char *colour = style->colour ? percent_colour(percent) : NULL;
	begin_colour(out, colour);
	out_char(out, ' ');
	if (style->form == COUNT_PERCENT)
		print_decimal(out, percent, 2, count_width(style) - 1);
	else
		out_unsigned(out, style->form == COUNT_PERIOD ? part.period : part.samples, count_width(style) - 1);
	end_colour(out, colour);
}

void print_outcomes_comment(struct out *out, struct outcomes outcomes)
{
	uint64_t all = outcomes.taken + outcomes.not_taken;
	if (all)
		out_printf(out, "\t# taken %.2f%% (%" PRIu64 " of %" PRIu64 ")", percent_of(outcomes.taken, all),
			   outcomes.taken, all);
}
