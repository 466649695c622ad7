#include "tui/browser_keys.h"

#include <inttypes.h>

#include "analysis/profile/histogram.h"
#include "analysis/profile/row_counter.h"
#include "fields/key_parts.h"
#include "text/header.h"
#include "text/report/report.h"
#include "tui/browser_frame.h"
#include "tui/pen.h"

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

int64_t browser_choose_event(struct browser *browser)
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

static void go_back(struct browser *browser)
{
	if (browser->zoom_count)
		browser->zoom_count--;
	else if (*browser->filter)
		*browser->filter = '\0';
	else if (browser->profile->histograms.count == 1 || browser_choose_event(browser) < 0)
		return;
	browser_select_rows(browser);
}

static void ask_for_filter(struct browser *browser)
{
	char answer[ANSWER_SIZE];
	if (!dialog_ask("Show the names that hold: ", answer, browser_draw, browser))
		return;
	memcpy(browser->filter, answer, sizeof answer);
	browser->view.cursor = NULL;
	browser_select_rows(browser);
}

static void ask_for_limit(struct browser *browser)
{
	char answer[ANSWER_SIZE], *end;
	if (!dialog_ask("Hide what is below this percentage: ", answer, browser_draw, browser) || !*answer)
		return;
	double percent = strtod(answer, &end);
	if (end == answer || end[*end == '%'] || !(percent >= 0 && percent <= 100)) {
		out_text(&browser->message, "The limit is a number from 0 to 100");
		return;
	}
	browser->style.least_percent = browser->style.chains.least_percent = percent;
	browser_select_rows(browser);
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
	browser_draw(browser);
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
			   zoom_name(label), zoom_kinds[kind].key);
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

static void obey(struct browser *browser, int key)
{
	size_t events = browser->profile->histograms.count;
	switch (key) {
	case '\t':
	case SPECIAL(KEY_BTAB):
		browser->event = (browser->event + (key == '\t' ? 1 : events - 1)) % events;
		browser_select_rows(browser);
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
		browser_select_rows(browser);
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

void browser_take_key(struct browser *browser, int key)
{
	if (key == '\n' || key == 'm')
		key = choose_action(browser);
	if (!table_view_key(&browser->view, key))
		obey(browser, key);
}
