/* `report --total-cycles`: the blocks of each event's branch stacks, by their cycles. */
#pragma once

#include "analysis/branches/blocks.h"
#include "text/report/style.h"

enum { BLOCK_RANGE_WIDTH = 70 };

MUST_CHECK enum sift_status print_block_tables(struct out *out, const struct recording *recording,
					       const struct blocks *blocks, uint64_t lost_samples,
					       const struct report_style *style, struct sift_error *err);
