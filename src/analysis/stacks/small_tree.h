/* A call tree of a few stacks, for outputs that have no profile behind them. */
#pragma once

#include "analysis/profile/call_tree.h"

struct weighted_stack {
	struct stack stack;
	struct event_total weight;
	struct weighted_stack *next;
};

/* Zeroed but for its options, it is empty. */
struct small_tree {
	enum call_sites sites;
	bool callers_first;
	struct call_limit limit;

	const struct call_node *root;
	struct interner names; /* of the nodes' sites */
	struct arena arena;
};

/* False when memory runs out. */
MUST_CHECK bool small_tree_build(struct small_tree *tree, const struct weighted_stack *stacks);
void small_tree_free(struct small_tree *tree);
