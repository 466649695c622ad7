/*
 * A sample's stack around visit->frame, so that the exports give each sample to the function that `report` gives it
 * to. A chain usually starts in that function. One that starts elsewhere, as when only its user part was recorded, is
 * all callers.
 */
#pragma once

#include "resolve/visit.h"

/* Whether a sample passes the filters and is of the event with this name. NULL stands for any. */
static inline bool visit_is_chosen(const struct visit *visit, const char *event)
{
	return !visit->filtered && (!event || same_text(event, visit->event->name));
}

struct sampled_stack {
	struct stack inlined; /* into the sampled function */
	struct stack callers;
};

MUST_CHECK static inline enum sift_status visit_sampled_stack(const struct visit *visit, bool inlines,
							      struct sampled_stack *stack, struct sift_error *err)
{
	struct stack all = { 0 };
	if (visit->sample.chain.count || visit->sample.stack.size)
		TRY(inlines ? visit_stack(visit, &all, err) : visit_stack_without_inlines(visit, &all, err));
	*stack = (struct sampled_stack){ .callers = all };
	uint32_t inlined = 0;
	while (inlined < all.count && all.entries[inlined].frame->inlined)
		inlined++;
	const struct frame *first = inlined < all.count ? all.entries[inlined].frame : NULL;
	if (first && (first == visit->frame || (first->symbol && first->symbol == visit->frame->symbol)))
		*stack = (struct sampled_stack){ { all.entries, inlined },
						 { all.entries + inlined + 1, all.count - inlined - 1 } };
	return SIFT_OK;
}
