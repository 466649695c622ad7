/* What the exports take from a sample, so that they agree with one another and with `report`. */
#pragma once

#include "session/visit.h"

/*
 * The callers of visit->frame, innermost first. A chain usually starts in the sampled function, and that entry is left
 * out. One that starts elsewhere, as when only its user part was recorded, is all callers.
 */
MUST_CHECK static inline enum sift_status visit_callers(const struct visit *visit, struct stack *callers,
							struct sift_error *err)
{
	*callers = (struct stack){ 0 };
	if (visit->sample.chain.count || visit->sample.stack.size)
		TRY(visit_stack(visit, callers, err));
	const struct frame *first = callers->count ? callers->entries->frame : NULL;
	if (first && (first == visit->frame || (first->symbol && first->symbol == visit->frame->symbol))) {
		callers->entries++;
		callers->count--;
	}
	return SIFT_OK;
}
