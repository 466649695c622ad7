#include "text/report/diff.h"

#include <inttypes.h>
#include <stdio.h>

#include "text/report/block_table.h"
#include "text/report/diff_blocks.h"
#include "text/report/diff_totals.h"
#include "text/report/percent.h"
#include "text/report/table.h"

enum diff_kind { BASELINE, BASELINE_PERIOD, RESULT, FORMULA, PERIOD };
enum { NUMBER_WIDTH = 14 };

struct diff_column {
	enum diff_kind kind;
	uint32_t input;
	int32_t width;
	char header[48];
};

struct printer {
	struct out *out;
	const struct profile *profile;
	const struct diff_style *style;
	VEC(struct diff_column) columns;
	struct text_table keys;
	compared_rows rows;
	struct out cell, line;

	struct diff_blocks blocks;
};

static bool add_column(struct printer *printer, enum diff_kind kind, uint32_t input)
{
	struct form {
		const char *header;
		int32_t width;
	};
	static const struct form forms[] = {
		[BASELINE] = { "Baseline" },
		[BASELINE_PERIOD] = { "Base period", NUMBER_WIDTH },
		[FORMULA] = { "Formula", 70 },
		[PERIOD] = { "Period", NUMBER_WIDTH },
	};
	static const struct form results[] = {
		[COMPARE_DELTA] = { "Delta", 7 },
		[COMPARE_DELTA_SIZE] = { "Delta Abs" },
		[COMPARE_RATIO] = { "Ratio", NUMBER_WIDTH },
		[COMPARE_CYCLES] = { "[Program Block Range] Cycles Diff", BLOCK_RANGE_WIDTH },
		[COMPARE_AMOUNT] = { "Change", NUMBER_WIDTH },
		[COMPARE_WEIGHTED] = { "Weighted diff", NUMBER_WIDTH },
	};
	struct form form = kind == RESULT ? results[printer->style->comparison.method] : forms[kind];
	struct diff_column column = { kind, input };
	int length = printer->profile->inputs > 2
			     ? snprintf(column.header, sizeof column.header, "%s/%" PRIu32, form.header, input)
			     : snprintf(column.header, sizeof column.header, "%s", form.header);
	column.width = MAX(form.width, length);
	return vec_append(&printer->columns, column);
}

static bool add_columns(struct printer *printer)
{
	const struct diff_style *style = printer->style;
	bool periods = style->periods || style->comparison.method == COMPARE_AMOUNT;
	bool added = add_column(printer, BASELINE, 0) && (!periods || add_column(printer, BASELINE_PERIOD, 0));
	for (uint32_t input = 1; added && input < printer->profile->inputs; input++)
		added = add_column(printer, RESULT, input) &&
			(!style->formula || add_column(printer, FORMULA, input)) &&
			(!periods || add_column(printer, PERIOD, input));
	return added;
}

static void choose_keys(struct printer *printer, const struct histogram *histogram)
{
	struct text_table *keys = &printer->keys;
	text_table_init(keys, printer->profile, histogram, &printer->style->table);
	uint32_t count = 0;
	for (uint32_t i = 0; i < keys->count; i++) {
		const struct sort_key *key = keys->columns[i].column->key;
		if (key && !same_text(key->name, "ipc_null"))
			keys->columns[count++] = keys->columns[i];
	}
	keys->count = count;
}

static void print_header_line(const struct printer *printer, enum header_line line)
{
	struct out *out = printer->out;
	vec_each(column, &printer->columns) {
		out_text(out, column == printer->columns.items ? "# " : column_gap(&printer->keys));
		if (line == DOTS)
			out_repeat(out, '.', column->width);
		else
			out_padded(out, column->header, column->width);
	}
	for (uint32_t i = 0; i < printer->keys.count; i++) {
		out_text(out, column_gap(&printer->keys));
		print_header_cell(out, &printer->keys.columns[i], line);
	}
	out_char(out, '\n');
}

static void print_heading(const struct printer *printer, const struct event *event)
{
	struct out *out = printer->out;
	out_text(out, "# Event '");
	out_name(out, event->name, 0);
	out_text(out, "'\n#\n");
	if (printer->profile->options.keys.verbose || printer->profile->inputs > 2) {
		out_text(out, "# Data files:\n");
		for (uint32_t input = 0; input < printer->profile->inputs; input++) {
			out_printf(out, "#  [%" PRIu32 "] ", input);
			out_name(out, printer->style->paths[input], 0);
			out_text(out, input ? " \n" : " (Baseline)\n");
		}
		out_text(out, "#\n");
	}
	if (!printer->style->table.separator && printer->style->comparison.method != COMPARE_CYCLES)
		print_diff_totals(out, printer->profile, printer->keys.histogram, &printer->style->comparison);
	print_header_line(printer, NAMES);
	if (printer->style->table.separator)
		return;
	print_header_line(printer, DOTS);
	out_text(out, "#\n");
}

static void describe_amount(struct out *cell, const struct printer *printer, uint64_t period)
{
	if (printer->style->table.separator)
		out_unsigned(cell, period, 0);
	else
		print_amount(cell, printer->keys.histogram, period);
}

/* Gives the percentage that decides the cell's colour. */
static double describe_result(struct out *cell, const struct comparison_options *options, struct share baseline,
			      struct share other)
{
	long double result;
	if (!compare_shares(options, baseline, other, &result)) {
		out_text(cell, "N/A");
	} else if (options->method == COMPARE_RATIO) {
		out_printf(cell, "%*.6f", NUMBER_WIDTH, (double)result);
	} else if (options->method == COMPARE_WEIGHTED) {
		out_printf(cell, "%*.0Lf", NUMBER_WIDTH, result);
	} else {
		out_printf(cell, "%+.2f%%", (double)result);
		return (double)(result < 0 ? -result : result);
	}
	return 0;
}

static void describe_formula(struct out *cell, const struct comparison_options *options, struct share baseline,
			     struct share other)
{
	if (options->method == COMPARE_RATIO)
		out_printf(cell, "%" PRIu64 " / %" PRIu64, other.period, baseline.period);
	else if (options->method == COMPARE_AMOUNT)
		out_printf(cell, "%" PRIu64 " - %" PRIu64, other.period, baseline.period);
	else if (options->method == COMPARE_WEIGHTED)
		out_printf(cell, "(%" PRIu64 " * %" PRIu32 ") - (%" PRIu64 " * %" PRIu32 ")", other.period,
			   options->weight, baseline.period, options->baseline_weight);
	else
		out_printf(cell, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")", other.period,
			   other.total, baseline.period, baseline.total);
}

static void print_cell(struct printer *printer, const struct diff_column *column, const struct row *row,
		       const struct timed_block *block)
{
	const struct diff_style *style = printer->style;
	const struct histogram *histogram = printer->keys.histogram;
	struct share baseline = share_of(histogram, row, 0), own = share_of(histogram, row, column->input);
	struct out *cell = &printer->cell;
	double heat = 0;
	cell->size = 0;
	bool of_amounts = style->comparison.method == COMPARE_AMOUNT;
	if (of_amounts && column->kind == RESULT) {
		out_char(cell, own.period < baseline.period ? '-' : '+');
		describe_amount(cell, printer, MAX(own.period, baseline.period) - MIN(own.period, baseline.period));
	} else if (of_amounts && (column->kind == BASELINE_PERIOD || column->kind == PERIOD)) {
		describe_amount(cell, printer, own.period);
	} else if (column->kind == BASELINE_PERIOD || (column->kind == PERIOD && own.present)) {
		out_unsigned(cell, own.period, 0);
	} else if (column->kind == BASELINE && own.present) {
		heat = percent_of(own.period, own.total);
		print_decimal(cell, heat, 2, 0);
		out_text(cell, style->table.separator ? "" : "%");
	} else if (column->kind == RESULT && style->comparison.method == COMPARE_CYCLES) {
		print_block_change(cell, &printer->blocks, row, column->input, block);
	} else if (column->kind == RESULT && own.present) {
		heat = describe_result(cell, &style->comparison, baseline, own);
	} else if (column->kind == FORMULA && own.present) {
		describe_formula(cell, &style->comparison, baseline, own);
	}
	const char *colour = style->table.colour && !style->table.separator ? percent_colour(heat) : NULL;
	begin_colour(&printer->line, colour);
	out_padded(&printer->line, out_string(cell), style->table.separator ? -column->width : column->width);
	end_colour(&printer->line, colour);
}

/* `block` is for COMPARE_CYCLES, and may be NULL. */
static void print_row(struct printer *printer, const struct row *row, const struct timed_block *block)
{
	const struct text_table *keys = &printer->keys;
	struct out *line = &printer->line;
	line->size = 0;
	vec_each(column, &printer->columns) {
		out_text(line, column == printer->columns.items && keys->style->separator ? "" : column_gap(keys));
		print_cell(printer, column, row, block);
	}
	for (uint32_t i = 0; i < keys->count; i++) {
		out_text(line, column_gap(keys));
		print_table_cell(line, keys, &keys->columns[i], row, i + 1 == keys->count);
	}
	out_char(line, '\n');
	out_append(printer->out, line);
}

static bool print_rows(struct printer *printer, const struct histogram *histogram)
{
	const struct diff_style *style = printer->style;
	bool by_block = style->comparison.method == COMPARE_CYCLES;
	if (by_block &&
	    !diff_blocks_start(&printer->blocks, printer->profile, histogram, style->blocks, style->recordings))
		return false;
	vec_each(compared, &printer->rows) {
		bool starts_noise = compared->noise && (compared == printer->rows.items || !compared[-1].noise);
		if (starts_noise && !style->table.quiet && !style->table.separator)
			out_text(printer->out, "# Within sampling noise:\n");
		if (by_block && !diff_blocks_list(&printer->blocks, compared->row, style->comparison.order))
			return false;
		if (!printer->blocks.changes.count)
			print_row(printer, compared->row, NULL);
		vec_each(changed, &printer->blocks.changes)
			print_row(printer, compared->row, changed->block);
	}
	return true;
}

const struct event *baseline_event(const struct profile *profile, const struct histogram *histogram)
{
	const struct event *peer = profile->events.items[histogram->members.items->event->index].peer;
	return profile->events.items[peer->index].input == 0 ? peer : NULL;
}

static bool print_events(struct printer *printer)
{
	const char *gap = "";
	vec_each(histogram, &printer->profile->histograms) {
		const struct event *event = baseline_event(printer->profile, histogram);
		if (!event)
			continue;
		if (!compare_inputs(histogram, &printer->style->comparison, &printer->rows))
			return false;
		choose_keys(printer, histogram);
		if (!printer->style->table.quiet) {
			out_text(printer->out, gap);
			print_heading(printer, event);
			gap = "\n";
		}
		if (!print_rows(printer, histogram))
			return false;
	}
	return !printer->cell.failure;
}

enum sift_status print_diff(struct out *out, const struct profile *profile, const struct diff_style *style,
			    struct sift_error *err)
{
	struct printer printer = { out, profile, style };
	bool printed = add_columns(&printer) && print_events(&printer);
	vec_free(&printer.columns);
	vec_free(&printer.rows);
	diff_blocks_free(&printer.blocks);
	out_free(&printer.cell);
	out_free(&printer.line);
	TRY_ALLOC(printed, err);
	return out_flush(out, err);
}
