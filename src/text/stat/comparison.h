/* What `stat --compare` has found. */
#pragma once

#include "live/stat/comparison.h"
#include "text/stat/counts.h"

void print_command_comparison(struct out *out, const struct command_comparison *comparison,
			      const struct counting *counting, const struct count_style *style);
