/* The widths and the headers of the columns. */
#include "text/report/table.h"

enum { NANOSECOND_TIME_WIDTH = 16 };

static bool is_filtered_to_one(const struct report_style *style, const struct sort_key *key)
{
	if (key->flags & KEY_TRACED)
		return false;
	return (style->only_command && same_text(key->name, "comm")) ||
	       (style->only_object && same_text(key->name, "dso")) ||
	       (style->only_symbol && same_text(key->name, "symbol"));
}

static bool has_other_key(const struct layout *layout, const struct report_style *style)
{
	for (uint32_t i = 0; i < layout->count; i++)
		if (layout->columns[i].key && !is_filtered_to_one(style, layout->columns[i].key))
			return true;
	return false;
}

static struct text_column fit_key(const struct column *column, uint32_t extent, const struct key_settings *settings)
{
	const struct sort_key *key = column->key;
	if (settings->verbose && (key->flags & KEY_SYMBOL))
		extent += SYMBOL_DETAIL_WIDTH;
	if (settings->nanoseconds && !(key->flags & KEY_TRACED) && same_text(key->name, "time"))
		extent = NANOSECOND_TIME_WIDTH;
	return (struct text_column){ column, MAX(MAX(extent, key->width), (uint32_t)strlen(column->header)) };
}

static struct text_column fit_measure(const struct column *column, uint32_t extent, uint32_t wanted, uint32_t members)
{
	const struct measure *measure = column->measure;
	uint32_t cell = wanted ? MAX(wanted, (uint32_t)strlen(column->header)) : measure->width;
	/* As in perf, a wanted width is that of each member's cell, and of the one heading over them all. */
	if (measure->kind != MEASURE_BREAKDOWN)
		return (struct text_column){ column, MAX(measure->width * members, wanted), cell };
	uint32_t parts = extent ? extent : 1u << (BREAKDOWN_PARTS - 1);
	return (struct text_column){ column, measure->width * count_bits(parts), measure->width, parts };
}

void text_table_init(struct text_table *table, const struct profile *profile, const struct histogram *histogram,
		     const struct report_style *style)
{
	const struct layout *layout = &profile->layout;
	bool elide = has_other_key(layout, style) && !profile->options.layout.hierarchy;
	*table = (struct text_table){ profile, histogram, style };
	for (uint32_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[layout->shown[i]];
		uint32_t extent = histogram->extents[layout->shown[i]], wanted = style->widths[i];
		if (column->key && column->key->flags & KEY_TRACED && !extent)
			continue;
		if (column->measure)
			table->columns[table->count++] =
				fit_measure(column, extent, wanted, (uint32_t)histogram->members.count);
		else if (!elide || !is_filtered_to_one(style, column->key))
			table->columns[table->count++] = wanted ? (struct text_column){ column, wanted }
								: fit_key(column, extent, &profile->options.keys);
	}
}

static void print_breakdown_title(struct out *out, const struct text_column *text)
{
	const char *title = text->column->header;
	int64_t dashes = (int64_t)text->width - (int64_t)strlen(title) - 2;
	if (dashes < 2) {
		out_padded(out, title, (int32_t)text->width);
		return;
	}
	out_repeat(out, '-', dashes / 2);
	out_printf(out, " %s ", title);
	out_repeat(out, '-', dashes - dashes / 2);
}

void print_header_cell(struct out *out, const struct text_column *text, enum header_line line)
{
	const struct column *column = text->column;
	int32_t width = (int32_t)text->width;
	if (line == DOTS || (line == TITLES && !text->parts)) {
		out_repeat(out, line == DOTS ? '.' : ' ', width);
	} else if (line == TITLES) {
		print_breakdown_title(out, text);
	} else if (!text->parts) {
		bool flush_left = column->key ? !(column->key->flags & KEY_TRACED) : is_set_like_key(column->measure);
		out_printf(out, "%*.*s", flush_left ? -width : width, width, column->header);
	} else {
		for (uint32_t part = 0; part < BREAKDOWN_PARTS; part++)
			if (text->parts & BIT(part))
				out_padded(out, column->measure->parts[part], (int32_t)text->cell_width);
	}
}

static void print_header_line(struct out *out, const struct text_table *table, enum header_line line)
{
	out_text(out, "# ");
	for (uint32_t i = 0; i < table->count; i++) {
		out_text(out, i ? column_gap(table) : "");
		print_header_cell(out, &table->columns[i], line);
	}
	out_char(out, '\n');
}

/* Joins the keys' headers, and gives the width that they or the widest level need. */
static size_t name_levels(struct out *names, const struct text_table *table)
{
	size_t widest = 0, width = 0;
	const struct column *last = NULL;
	for (const struct text_column *text = table->columns; text < table->columns + table->count; text++) {
		const struct column *column = text->column;
		if (!column->key)
			continue;
		bool same_level = last && last->level == column->level;
		out_text(names, same_level ? "+" : last ? " / " : "");
		out_text(names, column->header + strspn(column->header, " "));
		width = text->width + (same_level ? width + 1 : (size_t)column->level * LEVEL_INDENT);
		widest = MAX(widest, width);
		last = column;
	}
	return MAX(widest, names->size);
}

static void print_hierarchy_line(struct out *out, const struct text_table *table, enum header_line line)
{
	AUTO(out_free) struct out names = { 0 };
	size_t width = name_levels(&names, table);
	const char *gap = "";
	out_text(out, "# ");
	if (!table->style->separator)
		out_repeat(out, line == DOTS ? '.' : ' ', (int64_t)(table->profile->layout.levels - 1) * LEVEL_INDENT);
	for (uint32_t i = 0; i < table->count; i++) {
		if (!table->columns[i].column->measure)
			continue;
		out_text(out, gap);
		print_header_cell(out, &table->columns[i], line);
		gap = line == DOTS && !table->style->separator ? ".." : column_gap(table);
	}
	out_text(out, column_gap(table));
	if (line == DOTS)
		out_repeat(out, '.', (int64_t)width);
	else
		out_append(out, &names);
	out_char(out, '\n');
}

void print_table_header(struct out *out, const struct text_table *table)
{
	if (table->profile->options.layout.hierarchy) {
		print_hierarchy_line(out, table, NAMES);
		print_hierarchy_line(out, table, DOTS);
		out_text(out, "#\n");
		return;
	}
	bool has_breakdown = false;
	for (uint32_t i = 0; i < table->count; i++)
		has_breakdown |= table->columns[i].parts != 0;
	if (has_breakdown)
		print_header_line(out, table, TITLES);
	print_header_line(out, table, NAMES);
	if (table->style->separator)
		return;
	print_header_line(out, table, DOTS);
	out_text(out, "#\n");
}
