/*
 * The stacks of collapsed stacks as one tree of functions, which all events, threads and the baseline share.
 *
 * A tree that would make the page too large loses the middle of its rarest stacks: they go from their last common
 * frame through a mark straight to the sampled function, so that every function keeps its own samples.
 */
#pragma once

#include "analysis/stacks/collapsed.h"

/* The page's KIND_NAMES has the same order. */
enum code_kind {
	CODE_USER,
	CODE_KERNEL,
	CODE_JIT,
	CODE_INLINED,
	CODE_COMMAND,
	CODE_PRUNED,
	CODE_BLOCKED,
	CODE_RUNNABLE,
	CODE_UNKNOWN_STATE,
	CODE_WOKE
};

/* How much of collapsed stacks belongs to the profile. All that was added later is the baseline's. */
struct profile_extent {
	uint32_t inputs, binaries, stacks;
};

struct page_function {
	const char *name;
	uint64_t start; /* tells functions of one name apart */
	uint32_t binary;
	uint32_t kind; /* enum code_kind */
};

struct page_node {
	uint32_t parent, function;
	uint32_t first_child; /* 0 if it has none */
};

struct node_list {
	VEC(struct page_node) list; /* the root is the first, and a parent comes before its children */
	struct table children;	    /* all but the first ones, by parent and function */
};

/* Zeroed, it is empty. */
struct call_nodes {
	struct interner binaries;  /* their names */
	struct interner functions; /* of struct page_function */
	struct node_list nodes;
	VEC(uint32_t) ends;  /* for each stack of the collapsed stacks, its node */
	double pruned_share; /* of the period of the event that lost most */

	struct interner names;
};

/* False when memory runs out. */
MUST_CHECK bool call_nodes_build(struct call_nodes *tree, const struct collapsed *collapsed,
				 struct profile_extent profile);
void call_nodes_free(struct call_nodes *tree);

/* A function by its texts, which are from page_keep(). It may be compared as bytes. */
struct named_code {
	const char *name, *binary;
	uint64_t start; /* 0 if it is inlined */
	uint64_t kind;	/* enum code_kind */
};

enum code_kind kind_of_code(bool inlined, bool kernel, enum object_kind object);
/* The function's number. It is added if no stack has it. INTERN_FAILED when memory runs out. */
uint32_t call_nodes_function(struct call_nodes *tree, const struct collapsed *collapsed, struct named_code code);

/* The node whose Self a stack counts for: inlined code and waits count for the function that holds them. */
uint32_t holder_of_node(const struct call_nodes *tree, uint32_t node);

static inline const struct page_function *page_function_at(const struct call_nodes *tree, size_t id)
{
	return (const struct page_function *)tree->functions.entries.items[id].data;
}

/* The name of a binary on the page. That of JIT code leaves out the process id, so that two runs have the same. */
static inline const char *page_binary_name(enum object_kind kind, const char *short_name)
{
	return kind == OBJECT_JIT ? "[JIT]" : short_name;
}
