/* A histogram on the screen: its headings, the lines of its outline, and a cursor. */
#pragma once

#include "tui/list.h"
#include "tui/outline.h"

struct table_view {
	struct text_table table;
	struct outline outline;
	struct node *top, *cursor; /* NULL if there are no rows */
	struct sideways sideways;
	int height; /* of the lines under the headings, when they were last drawn */

	/* What each column would need, and what it gets on this screen. */
	int64_t needs[MAX_COLUMNS], widths[MAX_COLUMNS];
	struct out text;
};

/*
 * `view` is zeroed or was used before. `hidden` has a bit for each of the layout's columns to leave out. The cursor
 * starts on `row` if that is among the first level's.
 */
void table_view_start(struct table_view *view, const struct profile *profile, const struct histogram *histogram,
		      const struct report_style *style, uint64_t hidden, const struct row *row);
void table_view_free(struct table_view *view);

void table_view_draw(struct table_view *view, int y, int height);
/* Takes the keys that move and fold. False for the others. */
bool table_view_key(struct table_view *view, int key);

/* The row that the cursor is in, or NULL. */
const struct row *table_view_row(const struct table_view *view);
/* The call site that the cursor is on, or NULL. */
const struct label *table_view_site(const struct table_view *view);
/* Writes each of the cursor's names and figures on a line of its own, uncut. */
void table_view_describe(struct table_view *view, struct out *out);
