/* How the columns of counts are shown, for code and for types alike. */
#pragma once

#include "analysis/annotate/hits.h"
#include "base/out.h"

enum count_form { COUNT_PERCENT, COUNT_SAMPLES, COUNT_PERIOD };

struct annotate_style {
	enum count_form form;
	bool global;	 /* percentages are of all samples, not of the function's */
	bool by_samples; /* and of their number, not of their periods */
	bool executions; /* the periods count them */
	bool colour;
	bool raw_bytes, line_summary, full_paths;
	bool grouped_as_recorded;
};

/* "\t# taken 12.50% (1 of 8)", or nothing if there are none. */
void print_outcomes_comment(struct out *out, struct outcomes outcomes);
/* Of one column, with the blank before it. */
int32_t count_width(const struct annotate_style *style);
const char *count_heading(const struct annotate_style *style);
double count_percent(const struct annotate_style *style, struct event_total part, struct event_total whole);
void print_count(struct out *out, const struct annotate_style *style, struct event_total part,
		 struct event_total whole);
