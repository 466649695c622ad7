/* What Intel PT and CoreSight events need beyond the terms that the user gives. */
#pragma once

#include "live/events/plan.h"

/* Before the user's terms: those that perf sets unless they are turned off. */
void apply_usual_trace_terms(struct host *host, struct planned_event *event);
/* CoreSight's term "@SINK". */
MUST_CHECK enum sift_status choose_sink(struct host *host, const char *sink, struct planned_event *event,
					struct sift_error *err);
/* After them: refuses what the hardware cannot do, and adds what a reader will need. */
MUST_CHECK enum sift_status plan_instruction_trace(struct plan *plan, struct planned_event *event,
						   struct sift_error *err);

/* The bits of `config` that a term sets; 0 if the PMU lacks it. */
uint64_t term_bits(struct host *host, const struct planned_event *event, const char *term);
/* A file in the PMU's directory with a number in hex; 0 if it is absent. */
uint64_t pmu_hex(struct host *host, const struct planned_event *event, const char *file);
