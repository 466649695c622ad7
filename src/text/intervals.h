/* The text of `report --between`. */
#pragma once

#include "analysis/between/intervals.h"

void print_intervals(struct out *out, const struct intervals *intervals);
