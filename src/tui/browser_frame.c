#include "tui/browser_frame.h"

#include <inttypes.h>

#include "analysis/profile/histogram.h"
#include "text/report/report.h"
#include "tui/pen.h"

static void draw_title(struct browser *browser)
{
	const struct histogram *histogram = browser->view.table.histogram;
	AUTO(out_free) struct out title = { 0 };
	print_sample_count(&title, browser->profile, histogram);
	for (enum zoom_kind kind = 0; kind < ZOOM_KINDS; kind++)
		if (find_zoom(browser, kind))
			out_printf(&title, ", %s: %s", zoom_kinds[kind].title,
				   zoom_name(find_zoom(browser, kind)->label));
	if (*browser->filter) {
		out_text(&title, ", Filter: ");
		out_name(&title, browser->filter, 0);
	}
	bool weighted = browser->profile->options.layout.mode == PROFILE_MEMORY;
	out_printf(&title, ", %s: %" PRIu64, weighted ? "Total weight" : "Event count (approx.)",
		   histogram_total(histogram).period);
	draw_bar(0, INK_BAR, out_string(&title), "");
}

bool browser_is_held(const struct browser *browser)
{
	const struct node *root = &browser->view.outline.root;
	for (uint32_t i = 0; i < root->child_count; i++)
		if (root->children[i].open && root->children[i].foldable && !browser->profile->options.layout.hierarchy)
			return true;
	return browser->frozen;
}

static void draw_status(struct browser *browser)
{
	if (browser->message.size) {
		draw_bar(LINES - 1, INK_NOTICE, out_string(&browser->message), "");
		return;
	}
	AUTO(out_free) struct out hints = { 0 }, place = { 0 };
	out_text(&hints, "? help  q quit  ");
	out_text(&hints, browser->zoom_count ? "Esc zoom out  " : *browser->filter ? "Esc drop filter  " : "");
	out_text(&hints, browser->profile->histograms.count > 1 ? "Tab next event  " : "");
	out_text(&hints, "+ open  / filter  a annotate");
	if (browser->profile->options.watch && browser_is_held(browser))
		out_text(&place, browser->frozen ? "frozen (f)  " : "held until closed (C)  ");
	size_t warnings = browser->recording->notes->list.count;
	if (warnings)
		out_printf(&place, "%zu warning%s (w)  ", warnings, warnings > 1 ? "s" : "");
	const struct node *root = &browser->view.outline.root, *node = browser->view.cursor;
	while (node && node->parent != root)
		node = node->parent;
	out_printf(&place, "%td/%" PRIu32, node ? node - root->children + 1 : 0, root->child_count);
	draw_bar(LINES - 1, INK_BAR, out_string(&hints), out_string(&place));
}

void browser_draw(void *context)
{
	struct browser *browser = context;
	erase();
	table_view_draw(&browser->view, 1, LINES - 2);
	if (!browser->view.cursor)
		draw_bar(LINES / 2, INK_PLAIN, "  No row passes the filters and the percent limit.", "");
	draw_title(browser);
	draw_status(browser);
}
