/* The choices that change how a profile looks as text, but not what it holds. */
#pragma once

#include "analysis/profile/profile.h"

enum chain_form { CHAIN_GRAPH, CHAIN_FRACTAL, CHAIN_FLAT, CHAIN_FOLDED, CHAIN_NONE };
enum chain_value { CHAIN_PERCENT, CHAIN_PERIOD, CHAIN_COUNT };

struct chain_style {
	enum chain_form form;
	enum chain_value value;
	double least_percent;
	uint32_t print_limit; /* 0 for none */
};

/* All that -g says. */
struct call_graph {
	struct chain_style style;
	enum call_sites sites;
	bool callers_first, order_given;
	bool branches; /* the last branches come before the call chain */
};

#define USUAL_CHAIN_PERCENT 0.5

struct report_style {
	struct chain_style chains;
	double least_percent;	      /* of a row */
	const char *separator;	      /* NULL for aligned columns */
	uint32_t widths[MAX_COLUMNS]; /* from left to right; 0 to fit */
	/* The one name that a filter lets through, or NULL. Its column is then left out. */
	const char *only_command, *only_object, *only_symbol;
	const char *times; /* as --time gave them, or NULL */
	bool quiet, colour;
	uint32_t jobs;
};
