#include "tui/code_view.h"

#include <inttypes.h>

#include "base/vec.h"
#include "text/access.h"
#include "tui/dialog.h"
#include "tui/list.h"
#include "tui/pen.h"

enum { OTHER_LINES = 3, LINE_NUMBER_WIDTH = 5 };

#define NO_LINE SIZE_MAX

static const char help[] = " Up Down      move; also PgUp PgDn Space Home End\n"
			   " Left Right   scroll sideways; at the left edge, Left is Esc\n"
			   " H            the hottest instruction\n"
			   " Tab          the next hottest; Shift-Tab, the one before\n"
			   " Enter        follow a jump or a call\n"
			   " / n          search, and search again\n"
			   " s            show or hide the source\n"
			   " T            show or hide the data types\n"
			   " t            percentages, samples or periods\n"
			   " q Esc        go back\n";

struct code_view {
	const struct annotation *annotation;
	struct annotate_style *style;
	VEC(const struct annotation_line *) lines; /* those that are shown */
	bool without_source, without_types;
	int32_t address_width;

	struct list list;
	struct sideways sideways;
	char sought[ANSWER_SIZE];
	struct out text, message;
};

static const struct annotation_line *cursor_line(const struct code_view *view)
{
	return view->lines.items[view->list.cursor];
}

static void centre_on(struct code_view *view, size_t index)
{
	size_t height = (size_t)MAX(LINES - OTHER_LINES, 1);
	view->list.cursor = index;
	if (index < view->list.top || index >= view->list.top + height)
		view->list.top = index - MIN(index, height / 2);
}

/* There must be room for all lines. The cursor goes to `line`, or to the next one that is shown. */
static void choose_lines(struct code_view *view, const struct annotation_line *line)
{
	size_t before = 0;
	view->lines.count = 0;
	vec_each(at, &view->annotation->lines) {
		if (view->without_source && !at->bytes.size)
			continue;
		view->lines.items[view->lines.count++] = at;
		before += at < line;
	}
	view->list = (struct list){ view->lines.count };
	centre_on(view, MIN(before, view->lines.count - 1));
}

/* Negative if `a` comes first: the hotter, or else the earlier. */
static int compare_lines(const struct code_view *view, const struct annotation_line *a, const struct annotation_line *b)
{
	return compare_heat(a->counts, b->counts, view->annotation->columns.count) ?: COMPARE(a, b);
}

/* To the sampled line that follows `from` in order of heat (1) or precedes it (-1), going round at the ends. */
static void step_by_heat(struct code_view *view, const struct annotation_line *from, int direction)
{
	size_t next = NO_LINE, first = NO_LINE;
	for (size_t i = 0; i < view->lines.count; i++) {
		const struct annotation_line *line = view->lines.items[i];
		if (!line->counts)
			continue;
		if (first == NO_LINE || direction * compare_lines(view, line, view->lines.items[first]) < 0)
			first = i;
		if (from && from->counts && direction * compare_lines(view, from, line) < 0 &&
		    (next == NO_LINE || direction * compare_lines(view, line, view->lines.items[next]) < 0))
			next = i;
	}
	if (first != NO_LINE)
		centre_on(view, next != NO_LINE ? next : first);
}

/* Of the cursor's branch, if it lies in this function. */
static size_t target_index(const struct code_view *view)
{
	const struct annotation_line *branch = cursor_line(view);
	for (size_t i = 0; branch->branch && i < view->lines.count; i++)
		if (branch->target - view->lines.items[i]->address < view->lines.items[i]->bytes.size)
			return i;
	return NO_LINE;
}

static const char *arrow_part(size_t index, size_t from, size_t to)
{
	if (to == NO_LINE || from == to || index < MIN(from, to) || index > MAX(from, to))
		return "  ";
	if (index == to)
		return to < from ? drawable("┌→", ",>") : drawable("└→", "`>");
	if (index == from)
		return to < from ? drawable("└─", "`-") : drawable("┌─", ",-");
	return drawable("│ ", "| ");
}

static const char *jump_mark(const struct code_view *view, const struct annotation_line *line)
{
	if (!line->branch)
		return "  ";
	if (line->target_symbol != view->annotation->function.symbol)
		return drawable("→ ", "> ");
	return line->target <= line->address ? drawable("↑ ", "^ ") : drawable("↓ ", "v ");
}

static struct out *fresh_text(struct code_view *view)
{
	view->text.size = 0;
	return &view->text;
}

static void draw_counts(struct code_view *view, struct pen *pen, const struct event_total *counts)
{
	struct out *text = fresh_text(view);
	for (uint32_t column = 0; column < view->annotation->columns.count; column++) {
		if (counts)
			print_count(text, view->style, counts[column], view->annotation->totals[column]);
		else
			out_repeat(text, ' ', count_width(view->style));
	}
	out_text(text, drawable(" │ ", " | "));
	pen_write(pen, out_string(text));
}

static void draw_line(struct code_view *view, int y, size_t index, size_t target)
{
	const struct annotation_line *line = view->lines.items[index];
	struct pen pen = pen_on_line(y, index == view->list.cursor ? INK_CURSOR : INK_PLAIN, view->sideways.shift);
	enum ink ink = line->bytes.size ? INK_PLAIN : INK_FAINT;
	draw_counts(view, &pen, line->counts);
	if (line->bytes.size)
		out_hex(fresh_text(view), line->address, view->address_width);
	else
		out_unsigned(fresh_text(view), line->source.line, view->address_width);
	out_char(&view->text, ' ');
	pen_write_in(&pen, ink, out_string(&view->text));
	pen_write_in(&pen, INK_HEADING, arrow_part(index, view->list.cursor, target));
	out_text(fresh_text(view), line->bytes.size ? jump_mark(view, line) : "");
	out_name(&view->text, line->text, 0);
	pen_write_in(&pen, ink, out_string(&view->text));
	if (line->access && line->access->type && !view->without_types) {
		out_text(fresh_text(view), "   # ");
		print_access(&view->text, line->access);
		pen_write_in(&pen, INK_FAINT, out_string(&view->text));
	}
	view->sideways.widest = MAX(view->sideways.widest, pen.x + view->sideways.shift);
}

static void draw_heading(struct code_view *view)
{
	const struct annotation *annotation = view->annotation;
	struct out *text = fresh_text(view);
	uint64_t samples = 0;
	out_padded(text, count_heading(view->style), count_width(view->style) * (int32_t)annotation->columns.count);
	out_text(text, drawable(" │ ", " | "));
	for (uint32_t column = 0; column < annotation->columns.count; column++)
		samples += annotation->totals[column].samples;
	out_printf(text, "%" PRIu64 " sample%s of ", samples, samples == 1 ? "" : "s");
	for (uint32_t column = 0; column < annotation->columns.count; column++) {
		out_text(text, column ? ", " : "");
		out_name(text, annotation->columns.events[column]->name, 0);
	}
	out_text(text, " in ");
	out_name(text, annotation->function.object->short_name, 0);
	draw_bar(1, INK_HEADING, out_string(text), "");
	out_text(fresh_text(view), "Annotation of ");
	out_name(text, symbol_name(annotation->function.object, annotation->function.symbol), 0);
	draw_bar(0, INK_BAR, out_string(text), "");
}

static void draw(void *context)
{
	struct code_view *view = context;
	int height = LINES - OTHER_LINES;
	size_t target = target_index(view);
	list_reveal(&view->list, height);
	erase();
	draw_heading(view);
	view->sideways.widest = 0;
	for (int y = 0; y < height && view->list.top + (size_t)y < view->lines.count; y++)
		draw_line(view, y + 2, view->list.top + (size_t)y, target);
	if (view->message.size) {
		draw_bar(LINES - 1, INK_NOTICE, out_string(&view->message), "");
		return;
	}
	const struct annotation_line *line = cursor_line(view);
	struct out *place = fresh_text(view);
	if (line->source.path) {
		out_name(place, basename(line->source.path), 0);
		out_printf(place, ":%" PRIu32 "  ", line->source.line);
	}
	if (line->bytes.size)
		out_printf(place, "+0x%" PRIx64, line->address - view->annotation->start);
	draw_bar(LINES - 1, INK_BAR, "? help  q back  Tab next hottest  Enter follow  s source", out_string(place));
}

static void search(struct code_view *view)
{
	for (size_t step = 1; *view->sought && step <= view->lines.count; step++) {
		size_t index = (view->list.cursor + step) % view->lines.count;
		if (strstr(view->lines.items[index]->text, view->sought)) {
			centre_on(view, index);
			return;
		}
	}
	out_text(&view->message, "Not found");
}

static void explain_missing_source(struct code_view *view)
{
	if (view->annotation->missing_source) {
		out_text(&view->message, "The source is missing: ");
		out_name(&view->message, view->annotation->missing_source, 0);
	} else if (!view->annotation->has_dwarf) {
		out_text(&view->message,
			 "There is no DWARF, so no source; build with -g, or install the debug package");
	}
}

/* Gives the callee if the branch leaves the function. */
static const struct symbol *follow_branch(struct code_view *view)
{
	const struct symbol *callee = cursor_line(view)->target_symbol;
	if (target_index(view) != NO_LINE) {
		centre_on(view, target_index(view));
		return NULL;
	}
	if (!callee)
		out_text(&view->message, "Only a direct jump or call to a known function can be followed");
	return callee;
}

static void take_key(struct code_view *view, int key)
{
	if (key == 'H' || key == '\t' || key == SPECIAL(KEY_BTAB)) {
		step_by_heat(view, key == 'H' ? NULL : cursor_line(view), key == SPECIAL(KEY_BTAB) ? -1 : 1);
	} else if (key == 'n' || (key == '/' && dialog_ask("Search for: ", view->sought, draw, view))) {
		search(view);
	} else if (key == 's') {
		view->without_source = !view->without_source;
		choose_lines(view, cursor_line(view));
		explain_missing_source(view);
	} else if (key == 'T') {
		view->without_types = !view->without_types;
	} else if (key == 't') {
		view->style->form = view->style->form == COUNT_PERIOD ? COUNT_PERCENT : view->style->form + 1;
	} else if (key == 'h' || key == '?' || key == SPECIAL(KEY_F(1))) {
		dialog_page("Help", help);
	}
}

static const struct symbol *run_view(struct code_view *view)
{
	const struct symbol *callee = NULL;
	while (!callee) {
		draw(view);
		int key = screen_key();
		if (key != REDRAW)
			view->message.size = 0;
		if (list_move(&view->list, key, LINES - OTHER_LINES) || sideways_move(&view->sideways, key))
			continue;
		if (key == 'q' || key == ESCAPE || key == SPECIAL(KEY_LEFT) || key == SHUT_DOWN)
			break;
		if (key == '\n')
			callee = follow_branch(view);
		else
			take_key(view, key);
	}
	return callee;
}

const struct symbol *view_code(const struct annotation *annotation, struct annotate_style *style, size_t *cursor)
{
	struct code_view view = { annotation, style };
	if (!annotation->lines.count || !vec_reserve(&view.lines, annotation->lines.count))
		return NULL;
	for (uint64_t last = vec_last(&annotation->lines).address; last; last >>= 4)
		view.address_width++;
	view.address_width = MAX(view.address_width, LINE_NUMBER_WIDTH);
	choose_lines(&view, annotation->lines.items + (*cursor == NO_LINE ? 0 : *cursor));
	if (*cursor == NO_LINE)
		step_by_heat(&view, NULL, 1);
	if (annotation->missing_source)
		explain_missing_source(&view);

	const struct symbol *callee = run_view(&view);
	*cursor = (size_t)(cursor_line(&view) - annotation->lines.items);
	vec_free(&view.lines);
	out_free(&view.text);
	out_free(&view.message);
	return callee;
}
