/* The call tree under a row, in the forms of -g. */
#pragma once

#include "analysis/stacks/small_tree.h"
#include "text/report/style.h"

/* `scratch` is emptied and used for the tree. A lack of memory is left in `out` as its failure. */
void print_chains(struct out *out, const struct profile *profile, const struct report_style *style,
		  const struct member *member, const struct row *row, struct arena *scratch);

/* The same without a profile. Percentages are of the period `total`. */
void print_stacks(struct out *out, const struct call_graph *how, const struct weighted_stack *stacks, uint64_t total);

/* What the style leaves out of the trees of an event with this total period. */
struct call_limit chain_limit(const struct chain_style *style, uint64_t total);
void print_chain_value(struct out *out, const struct report_style *style, struct event_total weight, uint64_t total);
