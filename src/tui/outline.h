/*
 * A histogram as a tree of lines that fold: its rows, the levels of a hierarchy, and the call chains. A line's
 * children are made when they are first needed, so opening a million rows costs only what is on the screen.
 */
#pragma once

#include "analysis/profile/call_tree.h"
#include "text/report/table.h"

enum node_kind {
	NODE_ROW,
	NODE_CALL, /* one site of a call node */
	NODE_TEXT, /* a line of flat or folded chains, or a remark */
};

struct node {
	struct node *parent, *children;
	union {
		size_t row; /* its index in the histogram */
		const struct call_node *call;
		const char *text;
	};
	uint32_t child_count;
	uint32_t site;
	uint8_t kind;
	bool foldable, open;
	bool opens_children; /* those yet to be made start open */
};

struct outline {
	const struct text_table *table;
	struct node root;
	struct arena arena;
	bool out_of_memory;
};

/* `outline` is zeroed or was used before. The table must outlive it. */
void outline_start(struct outline *outline, const struct text_table *table);
void outline_free(struct outline *outline);

/* Among the lines that are not folded away. Each gives NULL if there is none. */
struct node *outline_first(struct outline *outline);
struct node *outline_last(struct outline *outline);
struct node *outline_next(struct outline *outline, struct node *node);
struct node *outline_previous(struct outline *outline, struct node *node);

/* Opens or closes a line and all below it. */
void node_open_all(struct node *node, bool open);
/* The line itself, or the row whose chains it belongs to. */
struct node *node_row(struct node *node);
/* 0 for a row of the first level. */
uint32_t node_depth(const struct node *node);
/* Of a call: what its period is a share of. 0 if it shows no value, having that of the line above. */
uint64_t outline_call_total(const struct outline *outline, struct node *node);
