/* The line of one row. `out` must not drain, since cells are padded and cut after they are written. */
#include "fields/key_parts.h"
#include "text/report/percent.h"
#include "text/report/table.h"

/* Most cells lack only a few blanks, and a fixed size needs no call. */
static inline void pad_to(struct out *out, size_t start, uint32_t width)
{
	enum { FEW = 32 };
	int64_t count = (int64_t)(start + width) - (int64_t)out->size;
	if (count > FEW) {
		out_repeat(out, ' ', count);
	} else if (count > 0 && out_room(out, FEW)) {
		memset(out->data + out->size, ' ', FEW);
		out->size += (size_t)count;
	}
}

static void print_breakdown(struct out *out, const struct text_table *table, const struct text_column *text,
			    const struct row *row)
{
	const struct member *member = table->histogram->members.items;
	for (uint32_t part = 0; part < BREAKDOWN_PARTS; part++) {
		if (!(text->parts & BIT(part)))
			continue;
		double percent = percent_of(row_count(row, member, text->column->place + part), member->total.period);
		print_decimal(out, percent, 1, (int32_t)text->cell_width - 1);
		out_char(out, '%');
	}
}

static void print_sum(struct out *out, const struct text_table *table, const struct text_column *text,
		      const struct row *row, const struct member *member)
{
	const struct report_style *style = table->style;
	enum measure_kind kind = text->column->measure->kind;
	uint64_t sum = row_count(row, member, text->column->place);
	uint64_t total = text->column->measure->of_latency ? member->latency : member->total.period;
	int32_t width = style->separator ? 0 : (int32_t)text->cell_width;
	if (width < (int32_t)strlen(" 100.00%") || kind == MEASURE_COUNT || kind == MEASURE_AVERAGE) {
		out_char(out, ' ');
		width -= width > 0;
	}
	if (kind == MEASURE_COUNT)
		out_unsigned(out, sum, width);
	else if (kind == MEASURE_AVERAGE)
		print_decimal(out, (double)sum / (double)MAX(row_count(row, member, SLOT_SAMPLES), 1), 1, width);
	else if (kind == MEASURE_CHILDREN && !table->profile->layout.children_slot)
		out_padded(out, "N/A", width);
	else
		print_percent(out, percent_of(sum, total), width, style->colour && !style->separator);
}

static void print_quotient(struct out *out, const struct text_column *text, const struct row *row,
			   const struct member *member)
{
	const struct measure *measure = text->column->measure;
	uint64_t sum = row_count(row, member, text->column->place);
	uint64_t whole = measure->whole ? row_count(row, member, text->column->place + 1u) : 1;
	size_t start = out->size;
	if (measure->kind == MEASURE_RATE) {
		print_decimal(out, percent_of(sum, whole), 1, 0);
		out_char(out, '%');
	} else {
		out_unsigned(out, whole ? sum / whole : 0, 0);
	}
	pad_to(out, start, text->cell_width);
}

static void print_measure(struct out *out, const struct text_table *table, const struct text_column *text,
			  const struct row *row, bool last)
{
	size_t start = out->size;
	if (text->parts)
		print_breakdown(out, table, text, row);
	else if (UNLIKELY(is_set_like_key(text->column->measure)))
		vec_each(member, &table->histogram->members)
			print_quotient(out, text, row, member);
	else
		vec_each(member, &table->histogram->members)
			print_sum(out, table, text, row, member);
	if (!last)
		pad_to(out, start, text->width);
}

/* What -v puts before a symbol: an address, and a letter for where the symbol came from. */
static void print_symbol_detail(struct out *out, const struct profile *profile, const struct column *column,
				const struct row *row)
{
	struct key_value value = row_value(profile, row, column);
	const struct symbol *symbol = value.label->symbol;
	size_t start = out->size;
	if (column->key->subject == SUBJECT_CODE)
		out_hex_prefixed(out, row->counts[profile->layout.address_slot]);
	else
		out_hex_prefixed(out, value.number + (symbol ? symbol->start : 0));
	pad_to(out, start, ADDRESS_WIDTH);
	static const char *const origins[] = {
		[OBJECT_JIT] = " j ", [OBJECT_JITDUMP] = " j ", [OBJECT_KERNEL] = " k ", [OBJECT_MODULE] = " k "
	};
	out_text(out, symbol ? NAME_AT(origins, value.label->object->kind, " d ") : " ! ");
}

static void hide_separators(struct out *out, size_t start, const char *separator)
{
	size_t length = strlen(separator);
	for (char *at = out->data + start;
	     length && (at = memmem(at, (size_t)(out->data + out->size - at), separator, length));)
		*at++ = '.';
}

static inline __attribute__((always_inline)) void print_key(struct out *out, const struct text_table *table,
							    const struct text_column *text, const struct row *row,
							    bool last)
{
	const struct profile *profile = table->profile;
	uint32_t flags = text->column->key->flags;
	size_t start = out->size;
	if (UNLIKELY(flags & KEY_FLUSH_RIGHT) && profile->options.layout.hierarchy)
		flags |= KEY_RAGGED;
	else if (UNLIKELY(flags & KEY_FLUSH_RIGHT))
		out_repeat(out, ' ', (int64_t)text->width - row_value(profile, row, text->column).label->size);
	if (UNLIKELY(profile->options.keys.verbose) && (flags & KEY_SYMBOL))
		print_symbol_detail(out, profile, text->column, row);
	print_key_value(out, profile, row, text->column);
	if (UNLIKELY(table->style->separator != NULL))
		hide_separators(out, start, table->style->separator);
	if ((flags & KEY_CUT) && UNLIKELY(out->size > start + text->width)) {
		uint32_t mark = flags & KEY_SYMBOL ? inlined_mark_size(row_value(profile, row, text->column).label) : 0;
		out->size = MIN(out->size, start + text->width + mark);
	}
	if (!last || !(flags & KEY_RAGGED))
		pad_to(out, start, text->width);
}

void print_table_cell(struct out *out, const struct text_table *table, const struct text_column *text,
		      const struct row *row, bool last)
{
	if (text->column->key)
		print_key(out, table, text, row, last);
	else
		print_measure(out, table, text, row, last);
}

static inline void print_gap(struct out *out, const struct text_table *table, bool first)
{
	if (LIKELY(!table->style->separator))
		out_bytes(out, "  ", 2);
	else if (!first)
		out_text(out, table->style->separator);
}

static int64_t level_padding(const struct text_table *table)
{
	return table->style->separator ? 0 : (int64_t)(table->profile->layout.levels - 1) * LEVEL_INDENT;
}

static void print_hierarchy_row(struct out *out, const struct text_table *table, const struct row *row, uint32_t level)
{
	const struct text_column *end = table->columns + table->count, *last_key = NULL;
	bool first = true;
	out_repeat(out, ' ', (int64_t)level * LEVEL_INDENT);
	for (const struct text_column *text = table->columns; text < end; text++) {
		if (text->column->measure) {
			print_gap(out, table, first);
			print_measure(out, table, text, row, false);
			first = false;
		} else if (text->column->level == level) {
			last_key = text;
		}
	}
	out_repeat(out, ' ', level_padding(table));
	for (const struct text_column *text = table->columns; text < end; text++) {
		if (text->column->key && text->column->level == level) {
			print_gap(out, table, false);
			print_key(out, table, text, row, text == last_key);
		}
	}
}

void print_table_row(struct out *out, const struct text_table *table, const struct row *row, uint32_t level)
{
	if (table->profile->options.layout.hierarchy) {
		print_hierarchy_row(out, table, row, level);
	} else {
		for (uint32_t i = 0; i < table->count; i++) {
			print_gap(out, table, i == 0);
			if (table->columns[i].column->key)
				print_key(out, table, &table->columns[i], row, i + 1 == table->count);
			else
				print_measure(out, table, &table->columns[i], row, i + 1 == table->count);
		}
	}
	out_char(out, '\n');
}

void print_no_entry(struct out *out, const struct text_table *table, uint32_t level)
{
	int64_t indent = (int64_t)level * LEVEL_INDENT + level_padding(table) + 2;
	for (uint32_t i = 0; i < table->count; i++)
		if (table->columns[i].column->measure)
			indent += table->columns[i].width + 2;
	out_repeat(out, ' ', indent);
	out_printf(out, "no entry >= %.2f%%\n", table->style->least_percent);
}
