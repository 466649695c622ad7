/* The browser's state, and which of the profile's rows its event, zooms and filter leave. */
#pragma once

#include "analysis/profile/selection.h"
#include "tui/annotation_view.h"
#include "tui/dialog.h"
#include "tui/table_view.h"

enum zoom_kind { ZOOM_THREAD, ZOOM_BINARY, ZOOM_KINDS };

struct zoom_form {
	int key;
	const char *title, *noun, *advice;
	const char *columns[3]; /* the first of these that the table has is zoomed by */
};

extern const struct zoom_form zoom_kinds[ZOOM_KINDS];

struct browser {
	const struct profile *profile;
	const struct recording *recording;
	struct report_style style;
	size_t event; /* the index of the histogram */
	const char *waits;

	struct label_match zooms[ZOOM_KINDS]; /* oldest first */
	size_t zoom_count;
	char filter[ANSWER_SIZE];
	bool relative;

	struct hits hits; /* once something is annotated */
	struct annotation_view annotations;
	struct histogram selected;
	struct table_view view;
	struct out message;   /* stands in for the last line until the next key */
	bool frozen, zeroing; /* of a live profile */
	bool done, out_of_memory;
};

const char *zoom_name(const struct label *label);
struct label_match *find_zoom(struct browser *browser, enum zoom_kind kind);
/* What the cursor would zoom into, or NULL. */
const struct label *zoom_target(const struct browser *browser, enum zoom_kind kind);
/* Zooms out if it is zoomed in. */
void toggle_zoom(struct browser *browser, enum zoom_kind kind, bool to_kernel);
/* After the event, a zoom, the filter or a limit has changed. The cursor stays on its row if that is still there. */
void browser_select_rows(struct browser *browser);
