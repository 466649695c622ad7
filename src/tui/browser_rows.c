#include "tui/browser_rows.h"

#include "analysis/profile/histogram.h"

const struct zoom_form zoom_kinds[ZOOM_KINDS] = {
	[ZOOM_THREAD] = { 't', "Thread", "thread", "comm or pid", { "pid", "comm", "comm_nodigit" } },
	[ZOOM_BINARY] = { 'd', "DSO", "binary", "dso", { "dso", "dso_from", "dso_to" } },
};

const char *zoom_name(const struct label *label)
{
	return label->text + strspn(label->text, " ");
}

static const struct column *zoom_column(const struct browser *browser, enum zoom_kind kind)
{
	const struct column *column = NULL;
	for (size_t i = 0; !column && i < COUNT_OF(zoom_kinds[kind].columns); i++)
		column = layout_find_key(&browser->profile->layout, zoom_kinds[kind].columns[i]);
	return column;
}

struct label_match *find_zoom(struct browser *browser, enum zoom_kind kind)
{
	for (size_t i = 0; i < browser->zoom_count; i++)
		if (browser->zooms[i].column == zoom_column(browser, kind))
			return &browser->zooms[i];
	return NULL;
}

void browser_select_rows(struct browser *browser)
{
	const struct profile *profile = browser->profile;
	const struct histogram *histogram = &profile->histograms.items[browser->event];
	const struct row *row = profile->options.layout.hierarchy ? NULL : table_view_row(&browser->view);
	struct selection selection = { browser->zooms, browser->zoom_count, *browser->filter ? browser->filter : NULL,
				       browser->relative };
	histogram_free(&browser->selected);
	browser->selected = (struct histogram){ 0 };
	if (selection.match_count || selection.text) {
		if (histogram_select(profile, histogram, &selection, &browser->selected))
			histogram = &browser->selected;
		else
			browser->out_of_memory = true;
	}
	uint64_t zoomed = 0;
	for (size_t i = 0; i < browser->zoom_count; i++)
		zoomed |= BIT(browser->zooms[i].column - profile->layout.columns);
	table_view_start(&browser->view, profile, histogram, &browser->style, zoomed, row);
}

/* A label of the column that is about this object, or about the kernel if that is NULL. */
static const struct label *find_binary(const struct browser *browser, const struct column *column,
				       const struct object *object)
{
	vec_each(row, &browser->profile->histograms.items[browser->event].rows) {
		const struct label *label = row_value(browser->profile, *row, column).label;
		if (label && label->object &&
		    (object ? same_text(label->object->path, object->path) : label->object->kind == OBJECT_KERNEL))
			return label;
	}
	return NULL;
}

const struct label *zoom_target(const struct browser *browser, enum zoom_kind kind)
{
	const struct column *column = zoom_column(browser, kind);
	const struct row *row = table_view_row(&browser->view);
	const struct label *site = table_view_site(&browser->view);
	if (!column || !row)
		return NULL;
	if (kind == ZOOM_BINARY && site && site->object)
		return find_binary(browser, column, site->object);
	return row_value(browser->profile, row, column).label;
}

void toggle_zoom(struct browser *browser, enum zoom_kind kind, bool to_kernel)
{
	const struct column *column = zoom_column(browser, kind);
	if (!column) {
		out_printf(&browser->message, "To zoom into a %s, sort by %s too (-s)", zoom_kinds[kind].noun,
			   zoom_kinds[kind].advice);
		return;
	}
	struct label_match *zoom = find_zoom(browser, kind);
	const struct label *label = to_kernel ? find_binary(browser, column, NULL) : zoom_target(browser, kind);
	if (!label && (to_kernel || !zoom)) {
		out_printf(&browser->message, "There is no %s here to zoom into",
			   to_kernel ? "kernel sample" : zoom_kinds[kind].noun);
		return;
	}
	if (!zoom)
		browser->zooms[browser->zoom_count++] = (struct label_match){ column, label };
	else if (to_kernel && zoom->label != label)
		zoom->label = label;
	else
		*zoom = browser->zooms[--browser->zoom_count];
	browser_select_rows(browser);
}
