/* The text of `report --calls`. */
#pragma once

#include "analysis/calls/call_profile.h"
#include "text/report/style.h"

/* Of the style it heeds `quiet`, `least_percent` and `separator`, with which times are in nanoseconds. */
void print_call_table(struct out *out, const struct call_profile *calls, const struct report_style *style);
