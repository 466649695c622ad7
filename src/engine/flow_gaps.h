/* The places at which an instruction trace could not be followed, counted by cause for the closing notes. */
#pragma once

#include "auxtrace/flow/flow.h"
#include "symbols/object.h"

struct missing_code {
	const struct object *object;
	uint64_t gaps, times_missed;
};

/* Zeroed, it is empty. */
struct flow_gaps {
	uint64_t by_cause[GAP_CAUSES];
	VEC(struct missing_code) missing; /* in order of first appearance */
	struct table places;		  /* in that, by object */
};

/* `binary` may be NULL. As in perf, a gap is news only the first times that it is missed. False when memory runs out.
 */
MUST_CHECK bool flow_gaps_count(struct flow_gaps *gaps, enum flow_gap cause, const struct object *binary,
				bool *is_news);
void flow_gaps_add_notes(const struct flow_gaps *gaps, const char *trace_name, const struct recording *recording);
void flow_gaps_free(struct flow_gaps *gaps);
