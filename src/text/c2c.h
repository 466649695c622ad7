/* The text of `c2c report --stdio`: totals, a table of contended cache lines, and each line's sites. */
#pragma once

#include "analysis/memory/cache_lines.h"
#include "text/report/style.h"

/* How much the last column says of each node's CPUs; -N steps through these. */
enum node_detail { NODES_ONLY, NODES_WITH_SHARES, NODES_WITH_CPUS };

struct c2c_style {
	const char *grouping; /* the site keys as the user gave them */
	enum node_detail node_detail;
	bool double_lines;
	bool full_symbols;
	bool source_lines;
	struct call_graph graph;
};

void print_c2c_totals(struct out *out, const struct cache_lines *lines, const struct c2c_style *style,
		      const struct recording *recording);
void print_c2c_tables(struct out *out, const struct cache_lines *lines, const struct c2c_style *style);

/* A title between two rules. */
void print_c2c_title(struct out *out, const char *title);
