#include "tui/browser.h"

#include <inttypes.h>

#include "analysis/profile/build.h"
#include "analysis/profile/histogram.h"
#include "analysis/profile/row_counter.h"
#include "analysis/profile/selection.h"
#include "fields/key_parts.h"
#include "file/features.h"
#include "text/header.h"
#include "text/report/report.h"
#include "tui/annotation_view.h"
#include "tui/dialog.h"
#include "tui/pen.h"
#include "tui/table_view.h"

enum zoom_kind { ZOOM_THREAD, ZOOM_BINARY, ZOOM_KINDS };

static const struct {
	int key;
	const char *title, *noun, *advice;
	const char *columns[3]; /* the first of these that the table has is zoomed by */
} zoom_kinds[] = {
	[ZOOM_THREAD] = { 't', "Thread", "thread", "comm or pid", { "pid", "comm", "comm_nodigit" } },
	[ZOOM_BINARY] = { 'd', "DSO", "binary", "dso", { "dso", "dso_from", "dso_to" } },
};

static const char help[] = " Up Down      move; also PgUp PgDn Space Home End\n"
			   " Left Right   scroll sideways; at the left edge, Left is Esc\n"
			   " Tab          the next event; Shift-Tab, the previous\n"
			   " Enter m      a menu for this row, which can also show its names in full\n"
			   "\n"
			   " +            open or close one level of call chains\n"
			   " e c          open or close all of this row's call chains\n"
			   " E C          open or close those of all rows\n"
			   " L            hide rows and call chains below a percentage\n"
			   "\n"
			   " /            filter by name\n"
			   " d t k        zoom into this row's binary, its thread, or the kernel\n"
			   " F            percentages of all samples, or of the rows that are kept\n"
			   " Esc          zoom out, drop the filter, go back to the events\n"
			   "\n"
			   " a            annotate this function at its hottest instruction, or this type\n"
			   " l            this type by cache lines, with advice on its layout\n"
			   " f z          in `top`: freeze the rows; show only the last interval\n"
			   " i            the recording's machine, command and events\n"
			   " w W          warnings; each thread's waits, and who ended them\n"
			   " h ?          this help\n"
			   " q Ctrl-C     quit\n";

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

static const char *bare_name(const struct label *label)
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

static struct label_match *find_zoom(struct browser *browser, enum zoom_kind kind)
{
	for (size_t i = 0; i < browser->zoom_count; i++)
		if (browser->zooms[i].column == zoom_column(browser, kind))
			return &browser->zooms[i];
	return NULL;
}

/* After the event, a zoom, the filter or a limit has changed. The cursor stays on its row if that is still there. */
static void select_rows(struct browser *browser)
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

static void draw_title(struct browser *browser)
{
	const struct histogram *histogram = browser->view.table.histogram;
	AUTO(out_free) struct out title = { 0 };
	print_sample_count(&title, browser->profile, histogram);
	for (enum zoom_kind kind = 0; kind < ZOOM_KINDS; kind++)
		if (find_zoom(browser, kind))
			out_printf(&title, ", %s: %s", zoom_kinds[kind].title,
				   bare_name(find_zoom(browser, kind)->label));
	if (*browser->filter) {
		out_text(&title, ", Filter: ");
		out_name(&title, browser->filter, 0);
	}
	bool weighted = browser->profile->options.layout.mode == PROFILE_MEMORY;
	out_printf(&title, ", %s: %" PRIu64, weighted ? "Total weight" : "Event count (approx.)",
		   histogram_total(histogram).period);
	draw_bar(0, INK_BAR, out_string(&title), "");
}

/* Rows that moved under an open call chain could not be read. */
static bool is_held(const struct browser *browser)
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
	if (browser->profile->options.watch && is_held(browser))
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

static void draw(void *context)
{
	struct browser *browser = context;
	erase();
	table_view_draw(&browser->view, 1, LINES - 2);
	if (!browser->view.cursor)
		draw_bar(LINES / 2, INK_PLAIN, "  No row passes the filters and the percent limit.", "");
	draw_title(browser);
	draw_status(browser);
}

/* Gives what dialog_menu() does. */
static int64_t choose_event(struct browser *browser)
{
	AUTO(out_free) struct out items = { 0 };
	vec_each(histogram, &browser->profile->histograms) {
		out_printf(&items, "%10" PRIu64 "  ", histogram_total(histogram).samples);
		print_group_name(&items, browser->profile, histogram);
		out_char(&items, '\n');
	}
	int64_t choice = dialog_menu("     Samples  Event", out_string(&items), browser->event);
	browser->done |= choice == MENU_QUIT;
	if (choice >= 0)
		browser->event = (size_t)choice;
	return choice;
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

/* What the cursor would zoom into, or NULL. */
static const struct label *zoom_target(const struct browser *browser, enum zoom_kind kind)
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

/* Zooms out if it is zoomed in. */
static void toggle_zoom(struct browser *browser, enum zoom_kind kind, bool to_kernel)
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
	select_rows(browser);
}

static void go_back(struct browser *browser)
{
	if (browser->zoom_count)
		browser->zoom_count--;
	else if (*browser->filter)
		*browser->filter = '\0';
	else if (browser->profile->histograms.count == 1 || choose_event(browser) < 0)
		return;
	select_rows(browser);
}

static void ask_for_filter(struct browser *browser)
{
	char answer[ANSWER_SIZE];
	if (!dialog_ask("Show the names that hold: ", answer, draw, browser))
		return;
	memcpy(browser->filter, answer, sizeof answer);
	browser->view.cursor = NULL;
	select_rows(browser);
}

static void ask_for_limit(struct browser *browser)
{
	char answer[ANSWER_SIZE], *end;
	if (!dialog_ask("Hide what is below this percentage: ", answer, draw, browser) || !*answer)
		return;
	double percent = strtod(answer, &end);
	if (end == answer || end[*end == '%'] || !(percent >= 0 && percent <= 100)) {
		out_text(&browser->message, "The limit is a number from 0 to 100");
		return;
	}
	browser->style.least_percent = browser->style.chains.least_percent = percent;
	select_rows(browser);
}

static void show_page(struct browser *browser, int key)
{
	AUTO(out_free) struct out text = { 0 };
	const char *title = "This row";
	if (key == 'i') {
		title = "The recording";
		print_header(&text, browser->recording, true);
	} else if (key == 'w') {
		title = "Warnings";
		notes_print(browser->recording->notes, "* ", &text);
	} else {
		table_view_describe(&browser->view, &text);
	}
	dialog_page(title, text.size ? out_string(&text) : "There are none.");
}

/* Of the cursor's call site, or of the first column that has a known function. NULL if there is none. */
static const struct label *function_at_cursor(const struct browser *browser)
{
	const struct layout *layout = &browser->profile->layout;
	const struct row *row = table_view_row(&browser->view);
	const struct label *label = table_view_site(&browser->view);
	for (uint32_t i = 0; row && !label && i < layout->count; i++) {
		const struct column *column = &layout->columns[layout->shown[i]];
		if (column->key && column->key->describe == describe_symbol && column->key->subject != SUBJECT_DATA)
			label = row_value(browser->profile, row, column).label;
	}
	return label && label->symbol ? label : NULL;
}

static const struct label *type_at_cursor(const struct browser *browser)
{
	const struct layout *layout = &browser->profile->layout;
	const struct column *column = layout_find_key(layout, "type") ?: layout_find_key(layout, "typeoff") ?: layout_find_key(layout, "typecln");
	const struct row *row = table_view_row(&browser->view);
	return column && row ? row_value(browser->profile, row, column).label : NULL;
}

/* The menu's own entries, which no key gives. */
enum { SHOW_ROW = SPECIAL(KEY_MAX + 1), SHOW_TYPE };

static enum sift_status prepare_annotation(struct browser *browser, struct arena *arena, struct event_columns *columns,
					   struct sift_error *err)
{
	const struct histogram *histogram = browser->view.table.histogram;
	if (!browser->profile->options.count_hits)
		return fail(err, SIFT_UNSUPPORTED, "annotation needs a single recording; give one -i");
	const struct event **events = arena_array(arena, const struct event *, histogram->members.count);
	TRY_ALLOC(events && (browser->hits.totals.count || hits_of_profile(&browser->hits, browser->profile)), err);
	*columns = (struct event_columns){ events };
	vec_each(member, &histogram->members)
		events[columns->count++] = member->event;
	return SIFT_OK;
}

/* An inlined call has no code but that of the function around it. */
static const struct symbol *symbol_with_code(const struct browser *browser, const struct label *function)
{
	const struct symbol *host = object_find_symbol(function->object, function->symbol->start);
	return host && !hits_of_function(&browser->hits, function->object, function->symbol).count ? host
												   : function->symbol;
}

static void annotate(struct browser *browser, int key)
{
	AUTO(arena_free) struct arena arena = { 0 };
	const struct label *function = key == 'a' ? function_at_cursor(browser) : NULL, *type = type_at_cursor(browser);
	struct event_columns columns;
	struct sift_error err;
	draw(browser);
	if (!function && !type)
		out_text(&browser->message, key == 'a' ? "This line names no known function or type to annotate"
						       : "For layouts, sort by type (-s type)");
	else if (prepare_annotation(browser, &arena, &columns, &err) != SIFT_OK)
		show_annotation_failure(&err);
	else if (function)
		show_function_annotation(&browser->annotations, columns, function->object,
					 symbol_with_code(browser, function));
	else
		show_type(&browser->annotations, columns, type->text, key == 'l' ? TYPE_LAYOUT : TYPE_MEMBERS);
}

/* Gives the key that the chosen entry stands for. */
static int choose_action(struct browser *browser)
{
	AUTO(out_free) struct out items = { 0 };
	int keys[ZOOM_KINDS + 6], count = 0;
	if (function_at_cursor(browser)) {
		keys[count++] = 'a';
		out_printf(&items, "Annotate %s (a)\n", function_at_cursor(browser)->text);
	}
	if (type_at_cursor(browser)) {
		keys[count++] = SHOW_TYPE;
		out_printf(&items, "Annotate type %s\n", type_at_cursor(browser)->text);
		keys[count++] = 'l';
		out_text(&items, "Show its layout (l)\n");
	}
	for (enum zoom_kind kind = 0; kind < ZOOM_KINDS; kind++) {
		const struct label_match *zoom = find_zoom(browser, kind);
		const struct label *label = zoom ? zoom->label : zoom_target(browser, kind);
		if (!label)
			continue;
		keys[count++] = zoom_kinds[kind].key;
		out_printf(&items, "Zoom %s %s %s (%c)\n", zoom ? "out of" : "into", zoom_kinds[kind].noun,
			   bare_name(label), zoom_kinds[kind].key);
	}
	const struct node *node = browser->view.cursor;
	if (node && node->foldable) {
		keys[count++] = '+';
		out_printf(&items, "%s one level (+)\n", node->open ? "Close" : "Open");
	}
	if (node) {
		keys[count++] = SHOW_ROW;
		out_text(&items, "Show this row's names in full\n");
	}
	keys[count++] = 'q';
	out_text(&items, "Quit (q)\n");
	int64_t choice = dialog_menu("Actions", out_string(&items), 0);
	return choice < 0 ? REDRAW : keys[choice];
}

static void take_key(struct browser *browser, int key)
{
	size_t events = browser->profile->histograms.count;
	switch (key) {
	case '\t':
	case SPECIAL(KEY_BTAB):
		browser->event = (browser->event + (key == '\t' ? 1 : events - 1)) % events;
		select_rows(browser);
		break;
	case 't':
	case 'd':
	case 'k':
		toggle_zoom(browser, key == 't' ? ZOOM_THREAD : ZOOM_BINARY, key == 'k');
		break;
	case ESCAPE:
	case SPECIAL(KEY_LEFT):
		go_back(browser);
		break;
	case 'a':
	case 'l':
	case SHOW_TYPE:
		annotate(browser, key);
		break;
	case '/':
		ask_for_filter(browser);
		break;
	case 'L':
		ask_for_limit(browser);
		break;
	case 'F':
		browser->relative = !browser->relative;
		out_printf(&browser->message, "Percentages are of %s",
			   browser->relative ? "the rows that zoom and filter keep" : "all samples");
		select_rows(browser);
		break;
	case 'f':
		browser->frozen = !browser->frozen;
		break;
	case 'z':
		browser->zeroing = !browser->zeroing;
		if (browser->profile->options.watch)
			out_text(&browser->message,
				 browser->zeroing ? "Each interval stands alone" : "Earlier intervals fade");
		break;
	case 'i':
	case 'w':
	case SHOW_ROW:
		show_page(browser, key);
		break;
	case 'W':
		dialog_page("Waits", browser->waits ?: "Only a wall-clock profile has them; record with --off-cpu.");
		break;
	case 'h':
	case '?':
	case SPECIAL(KEY_F(1)):
		dialog_page("Help", help);
		break;
	case 'q':
	case SHUT_DOWN:
		browser->done = true;
		break;
	default:
		break;
	}
}

static void announce_warnings(struct browser *browser)
{
	notes_print(browser->recording->notes, "Warning (w shows all): ", &browser->message);
	browser->message.size = strcspn(out_string(&browser->message), "\n");
}

static bool is_starved(const struct browser *browser)
{
	return browser->out_of_memory || browser->view.outline.out_of_memory || browser->view.text.failure;
}

struct browser *browser_new(const struct profile *profile, const struct report_style *style, const char *filter,
			    const char *symfs)
{
	struct browser *browser = malloc(sizeof *browser);
	if (!browser)
		return NULL;
	*browser = (struct browser){ profile, profile->options.keys.recording, *style,
				     .relative = profile->options.relative };
	browser->annotations = (struct annotation_view){ { .source = true, .search.symfs = symfs },
							 { .colour = style->colour },
							 &browser->hits,
							 profile->options.keys.types,
							 recorded_cache_line_size(browser->recording) };
	snprintf(browser->filter, sizeof browser->filter, "%s", filter ?: "");
	if (profile->histograms.count > 1 && !profile->options.watch)
		browser->done = choose_event(browser) < 0;
	select_rows(browser);
	announce_warnings(browser);
	if (!browser->done)
		draw(browser);
	return browser;
}

static enum sift_status serve_keys(struct browser *browser, int (*next_key)(void), struct sift_error *err)
{
	for (int key; !browser->done && !is_starved(browser) && (key = next_key()) != NO_KEY; draw(browser)) {
		if (key != REDRAW)
			browser->message.size = 0;
		if (key == '\n' || key == 'm')
			key = choose_action(browser);
		if (!table_view_key(&browser->view, key))
			take_key(browser, key);
	}
	return is_starved(browser) ? no_memory(err) : SIFT_OK;
}

enum sift_status browser_serve(struct browser *browser, struct sift_error *err)
{
	TRY(serve_keys(browser, screen_waiting_key, err));
	return browser->done ? SIFT_CANCELLED : SIFT_OK;
}

/* The cursor follows its row, unless it rests on the first. */
enum sift_status browser_refresh(struct browser *browser, struct profile *profile, double kept, struct sift_error *err)
{
	struct table_view *view = &browser->view;
	if (is_held(browser))
		return profile_refresh(profile, false, kept, err);
	uint32_t keys[MAX_KEY_WORDS];
	size_t size = view->cursor != outline_first(&view->outline) ? profile->layout.key_words * sizeof *keys : 0;
	if (size)
		memcpy(keys, table_view_row(view)->keys, size);
	view->cursor = NULL;
	hits_free(&browser->hits);
	browser->hits = (struct hits){ 0 };
	TRY(profile_refresh(profile, true, browser->zeroing ? 0 : kept, err));
	select_rows(browser);
	struct node *root = &view->outline.root;
	for (uint32_t i = 0; size && i < root->child_count; i++)
		if (memcmp(view->table.histogram->rows.items[root->children[i].row]->keys, keys, size) == 0)
			view->cursor = &root->children[i];
	draw(browser);
	return SIFT_OK;
}

void browser_free(struct browser *browser)
{
	if (!browser)
		return;
	annotation_view_free(&browser->annotations);
	hits_free(&browser->hits);
	table_view_free(&browser->view);
	histogram_free(&browser->selected);
	out_free(&browser->message);
	free(browser);
}

enum sift_status browse(const struct profile *profile, const struct report_style *style, const char *filter,
			const char *symfs, const char *waits, struct sift_error *err)
{
	if (waits)
		dialog_page("Waits (q goes on to the profile, and W comes back)", waits);
	struct browser *browser = browser_new(profile, style, filter, symfs);
	TRY_ALLOC(browser, err);
	browser->waits = waits;
	enum sift_status status = serve_keys(browser, screen_key, err);
	browser_free(browser);
	return status;
}
