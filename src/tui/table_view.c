#include "tui/table_view.h"

#include "fields/key_parts.h"
#include "text/report/chains.h"
#include "tui/pen.h"

enum {
	GAP = 2,
	MARK_WIDTH = 2,
	NARROWEST_KEY = MODE_MARK_WIDTH + ADDRESS_WIDTH,
	ROOM_FOR_LAST = 48,
};

static const struct row *row_of_node(const struct table_view *view, struct node *node)
{
	return view->table.histogram->rows.items[node_row(node)->row];
}

static const struct label *site_of_node(const struct table_view *view, const struct node *node)
{
	return node->kind == NODE_CALL ? label_at(&view->table.profile->labels, node->call->sites[node->site]) : NULL;
}

static bool is_hierarchy(const struct table_view *view)
{
	return view->table.profile->options.layout.hierarchy;
}

static void hide_columns(struct text_table *table, uint64_t hidden)
{
	uint32_t kept = 0, keys = 0;
	for (uint32_t i = 0; i < table->count; i++)
		keys += table->columns[i].column->key != NULL;
	for (uint32_t i = 0; i < table->count; i++) {
		if (keys > 1 && (hidden & BIT(table->columns[i].column - table->profile->layout.columns)))
			keys--;
		else
			table->columns[kept++] = table->columns[i];
	}
	table->count = kept;
}

void table_view_start(struct table_view *view, const struct profile *profile, const struct histogram *histogram,
		      const struct report_style *style, uint64_t hidden, const struct row *row)
{
	text_table_init(&view->table, profile, histogram, style);
	hide_columns(&view->table, is_hierarchy(view) ? 0 : hidden);
	bool fixed = memcmp(style->widths, (uint32_t[MAX_COLUMNS]){ 0 }, sizeof style->widths) != 0;
	for (uint32_t i = 0; i < view->table.count; i++) {
		const struct text_column *text = &view->table.columns[i];
		view->needs[i] = text->column->key && !fixed ? (int64_t)strlen(text->column->header) : text->width;
	}
	outline_start(&view->outline, &view->table);
	view->sideways = (struct sideways){ 0 };
	view->top = view->cursor = outline_first(&view->outline);
	for (uint32_t i = 0; row && i < view->outline.root.child_count; i++)
		if (row_of_node(view, &view->outline.root.children[i]) == row)
			view->cursor = &view->outline.root.children[i];
}

void table_view_free(struct table_view *view)
{
	outline_free(&view->outline);
	out_free(&view->text);
}

const struct row *table_view_row(const struct table_view *view)
{
	return view->cursor ? row_of_node(view, view->cursor) : NULL;
}

const struct label *table_view_site(const struct table_view *view)
{
	return view->cursor ? site_of_node(view, view->cursor) : NULL;
}

static const char *cell_text(struct table_view *view, uint32_t column, const struct row *row)
{
	view->text.size = 0;
	print_table_cell(&view->text, &view->table, &view->table.columns[column], row, true);
	return out_trimmed_string(&view->text);
}

static const char *heading_text(struct table_view *view, uint32_t column, enum header_line line)
{
	view->text.size = 0;
	print_header_cell(&view->text, &view->table.columns[column], line);
	return out_trimmed_string(&view->text);
}

static bool row_has_cell(const struct table_view *view, const struct node *node, uint32_t index)
{
	const struct column *column = view->table.columns[index].column;
	return !column->key || !is_hierarchy(view) || column->level == node_depth(node);
}

/* A column grows with the rows that have been seen, so that a long name far down takes no room from the top. */
static void measure_cells(struct table_view *view)
{
	struct node *node = view->top;
	for (int line = 0; node && line < view->height; line++, node = outline_next(&view->outline, node))
		for (uint32_t i = 0; node->kind == NODE_ROW && i < view->table.count; i++) {
			int64_t need = row_has_cell(view, node, i)
					       ? text_columns(cell_text(view, i, row_of_node(view, node)))
					       : 0;
			view->needs[i] = MAX(view->needs[i], need);
		}
}

/* Gives the width of the table with no name wider than `most`. */
static int64_t cut_columns(struct table_view *view, int64_t most)
{
	int64_t total = MARK_WIDTH;
	for (uint32_t i = 0; i < view->table.count; i++) {
		const struct column *column = view->table.columns[i].column;
		int64_t limit = MAX(most, (int64_t)strlen(column->header));
		view->widths[i] = column->key ? MIN(view->needs[i], limit) : view->needs[i];
		total += i + 1 < view->table.count ? view->widths[i] + GAP : MIN(view->needs[i], ROOM_FOR_LAST);
	}
	return total;
}

/* Names are cut as far as that makes the table fit. If it has to scroll anyway, they keep more. */
static void fit_columns(struct table_view *view)
{
	measure_cells(view);
	int64_t most = MAX(COLS / 2, NARROWEST_KEY);
	while (cut_columns(view, most) > COLS && most > NARROWEST_KEY)
		most--;
	if (cut_columns(view, most) > COLS + ROOM_FOR_LAST / 2)
		cut_columns(view, MAX(COLS / 3, NARROWEST_KEY));
}

static void draw_cell(const struct table_view *view, struct pen *pen, uint32_t column, const char *text, bool last)
{
	if (last) {
		pen_write(pen, text);
	} else {
		pen_write_cell(pen, text, view->widths[column]);
		pen->x += GAP;
	}
}

static void note_width(struct table_view *view, const struct pen *pen)
{
	view->sideways.widest = MAX(view->sideways.widest, pen->x + view->sideways.shift);
}

static void draw_headings(struct table_view *view, int y, enum header_line line)
{
	const struct text_table *table = &view->table;
	struct pen pen = pen_on_line(y, INK_HEADING, view->sideways.shift - MARK_WIDTH);
	for (uint32_t i = 0; i < table->count; i++)
		if (!is_hierarchy(view) || table->columns[i].column->measure)
			draw_cell(view, &pen, i, heading_text(view, i, line), false);
	const struct column *previous = NULL;
	for (uint32_t i = 0; is_hierarchy(view) && line == NAMES && i < table->count; i++) {
		const struct column *column = table->columns[i].column;
		if (!column->key)
			continue;
		pen_write(&pen, !previous ? "" : previous->level == column->level ? "+" : " / ");
		pen_write(&pen, column->header + strspn(column->header, " "));
		previous = column;
	}
}

/* Whoever scrolls sideways wants the whole of a name. */
static int64_t room_at(struct table_view *view, const struct pen *pen)
{
	view->sideways.widest =
		MAX(view->sideways.widest, pen->x + view->sideways.shift + text_columns(out_string(&view->text)));
	return view->sideways.shift ? INT64_MAX : COLS - pen->x;
}

static void draw_row(struct table_view *view, struct pen *pen, struct node *node)
{
	uint32_t order[MAX_COLUMNS], count = 0;
	/* A hierarchy has its measures first. */
	for (int late = 0; late < 2; late++)
		for (uint32_t i = 0; i < view->table.count; i++)
			if (row_has_cell(view, node, i) &&
			    late == (is_hierarchy(view) && view->table.columns[i].column->key))
				order[count++] = i;
	for (uint32_t i = 0; i < count; i++) {
		const struct sort_key *key = view->table.columns[order[i]].column->key;
		cell_text(view, order[i], row_of_node(view, node));
		if (key)
			fit_name(&view->text,
				 key->flags & KEY_SYMBOL || key->describe == describe_symbol ? MODE_MARK_WIDTH : 0,
				 i + 1 == count ? room_at(view, pen) : view->widths[order[i]]);
		draw_cell(view, pen, order[i], out_string(&view->text), i + 1 == count);
	}
}

static const char *call_text(struct table_view *view, struct node *node)
{
	const struct label *site = site_of_node(view, node);
	uint64_t total = outline_call_total(&view->outline, node);
	view->text.size = 0;
	if (total) {
		print_chain_value(&view->text, view->table.style, node->call->all, total);
		out_char(&view->text, ' ');
	}
	out_bytes(&view->text, site->text, site->size);
	return out_string(&view->text);
}

/* Deep chains would leave the screen, so all chains move left when the cursor goes down one. */
static int64_t indent_of(const struct table_view *view, const struct node *node)
{
	int64_t indent = (int64_t)node_depth(node) * LEVEL_INDENT, step = MAX(COLS / 4, 1);
	int64_t excess = (int64_t)node_depth(view->cursor) * LEVEL_INDENT - step;
	return node->kind == NODE_ROW || excess < 0 ? indent : indent - excess / step * step;
}

static void draw_node(struct table_view *view, int y, struct node *node)
{
	struct pen pen = pen_on_line(y, node == view->cursor ? INK_CURSOR : INK_PLAIN, view->sideways.shift);
	int64_t indent = indent_of(view, node);
	if (node->kind != NODE_ROW && indent < LEVEL_INDENT)
		pen_write_in(&pen, INK_FAINT, "<< ");
	else
		pen.x += indent;
	pen_write_in(&pen, INK_FAINT, !node->foldable ? "  " : node->open ? "- " : "+ ");
	if (node->kind == NODE_ROW) {
		draw_row(view, &pen, node);
	} else if (node->kind == NODE_CALL) {
		call_text(view, node);
		fit_name(&view->text, view->text.size - site_of_node(view, node)->size, room_at(view, &pen));
		pen_write(&pen, out_string(&view->text));
	} else {
		pen_write(&pen, node->text);
	}
	note_width(view, &pen);
}

/* Stops at the ends. */
static struct node *walk(struct outline *outline, struct node *node, int32_t motion)
{
	if (motion == TO_FIRST || motion == TO_LAST)
		return motion == TO_FIRST ? outline_first(outline) : outline_last(outline);
	for (int32_t left = abs(motion); left; left--) {
		struct node *next = motion < 0 ? outline_previous(outline, node) : outline_next(outline, node);
		if (!next)
			break;
		node = next;
	}
	return node;
}

/* Scrolls down until the cursor is on the screen, and up while there is room below the last line. */
static void reveal_cursor(struct table_view *view)
{
	struct outline *outline = &view->outline;
	int lines = 0;
	bool seen = false;
	for (struct node *node = view->top; node && lines < view->height; node = outline_next(outline, node), lines++)
		seen |= node == view->cursor;
	view->top =
		seen ? walk(outline, view->top, lines - view->height) : walk(outline, view->cursor, 1 - view->height);
}

void table_view_draw(struct table_view *view, int y, int height)
{
	bool titled = false;
	for (uint32_t i = 0; i < view->table.count; i++)
		titled |= view->table.columns[i].parts != 0;
	view->height = MAX(height - 1 - titled, 1);
	view->sideways.widest = 0;
	if (view->cursor)
		reveal_cursor(view);
	fit_columns(view);
	if (titled)
		draw_headings(view, y++, TITLES);
	draw_headings(view, y++, NAMES);
	struct node *node = view->top;
	for (int line = 0; node && line < view->height; line++, node = outline_next(&view->outline, node))
		draw_node(view, y + line, node);
}

static void move_cursor(struct table_view *view, int32_t motion)
{
	if (motion != 1 && (motion != -1 || view->cursor == view->top))
		view->top = walk(&view->outline, view->top, motion);
	view->cursor = walk(&view->outline, view->cursor, motion);
}

/* The outermost of the line's ancestors that is closed, or else the line. */
static struct node *unfolded(struct node *node)
{
	struct node *shown = node;
	for (; node->parent; node = node->parent)
		if (!node->open)
			shown = node;
	return shown;
}

bool table_view_key(struct table_view *view, int key)
{
	if (!view->cursor)
		return false;
	struct node *row = node_row(view->cursor);
	if (motion_of_key(key, view->height))
		move_cursor(view, motion_of_key(key, view->height));
	else if (key == '+')
		view->cursor->open = !view->cursor->open;
	else if (key == 'e' || key == 'c')
		node_open_all(row, key == 'e' && !(row->open && row->opens_children));
	else if (key == 'E' || key == 'C')
		node_open_all(&view->outline.root, key == 'E');
	else
		return sideways_move(&view->sideways, key);
	view->top = unfolded(view->top);
	view->cursor = unfolded(view->cursor);
	return true;
}

void table_view_describe(struct table_view *view, struct out *out)
{
	struct node *row = node_row(view->cursor);
	for (uint32_t i = 0; i < view->table.count; i++) {
		if (!row_has_cell(view, row, i))
			continue;
		const char *header = view->table.columns[i].column->header,
			   *text = cell_text(view, i, table_view_row(view));
		out_printf(out, "%s: %s\n", header + strspn(header, " "), text + strspn(text, " "));
	}
	if (view->cursor != row)
		out_printf(out, "\n%s\n",
			   view->cursor->kind == NODE_CALL ? call_text(view, view->cursor) : view->cursor->text);
}
