#include "text/report/diff.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/branches/block_changes.h"
#include "file/off_cpu.h"
#include "text/duration.h"
#include "text/report/block_table.h"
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

/* A line of COMPARE_CYCLES. */
struct changed_block {
	const struct timed_block *block; /* the baseline's */
	int64_t change;			 /* in the input that gives the order */
};

struct printer {
	struct out *out;
	const struct profile *profile;
	const struct diff_style *style;
	VEC(struct diff_column) columns;
	struct text_table keys;
	compared_rows rows;
	struct out cell, line;

	VEC(struct block_index) indexes; /* by input */
	VEC(struct changed_block) changes;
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

static void print_amount(struct out *out, const struct printer *printer, uint64_t period)
{
	if (printer->style->table.separator || !event_counts_time(printer->keys.histogram->members.items->event))
		out_unsigned(out, period, 0);
	else
		print_duration(out, period, 0);
}

static void print_total(const struct printer *printer, const char *start, uint64_t period)
{
	AUTO(out_free) struct out padded = { 0 };
	print_amount(&padded, printer, period);
	const char *text = out_string(&padded);
	out_printf(printer->out, "%s%.*s", start, (int)strlen(text) - ends_with(text, " "), text);
}

/* Shares alone make a win look like a loss: as one function falls, all the others rise. */
static void print_totals(const struct printer *printer)
{
	struct out *out = printer->out;
	const struct histogram *histogram = printer->keys.histogram;
	struct share baseline = share_of_rows(histogram, 0);
	for (uint32_t input = 1; input < printer->profile->inputs; input++) {
		struct share other = share_of_rows(histogram, input);
		size_t changed = 0;
		vec_each(row, &histogram->rows)
			changed += !is_within_noise(share_of(histogram, *row, 0), share_of(histogram, *row, input));
		print_total(printer, "# Total: ", baseline.period);
		print_total(printer, " -> ", other.period);
		if (baseline.period)
			out_printf(out, " (%+.1f%%%s)", percent_of(other.period, baseline.period) - 100,
				   is_within_noise(baseline, other) ? ", within sampling noise" : "");
		out_printf(out, "; %zu of %zu rows moved by more than noise\n", changed, histogram->rows.count);
	}
	if (printer->style->comparison.method <= COMPARE_DELTA_SIZE)
		out_text(out, "# These are changes of shares; -c amount shows what became faster or slower.\n");
	out_text(out, "#\n");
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
		print_totals(printer);
	print_header_line(printer, NAMES);
	if (printer->style->table.separator)
		return;
	print_header_line(printer, DOTS);
	out_text(out, "#\n");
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

/* NULL if the input has none for the row's function. */
static const timed_blocks *blocks_of_row(struct printer *printer, const struct row *row, uint32_t input)
{
	const struct label *function =
		row_value(printer->profile, row, layout_find_key(&printer->profile->layout, "symbol")).label;
	if (!share_of(printer->keys.histogram, row, input).present)
		return NULL;
	return block_index_find(&printer->indexes.items[input], function->object, function->symbol);
}

static void describe_change(struct out *cell, const struct timed_block *baseline, const timed_blocks *others)
{
	int64_t change;
	if (!baseline || !block_change(baseline, others, &change))
		return;
	print_block_range(cell, baseline);
	out_char(cell, ' ');
	out_signed(cell, change, 4);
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
		print_amount(cell, printer, MAX(own.period, baseline.period) - MIN(own.period, baseline.period));
	} else if (of_amounts && (column->kind == BASELINE_PERIOD || column->kind == PERIOD)) {
		print_amount(cell, printer, own.period);
	} else if (column->kind == BASELINE_PERIOD || (column->kind == PERIOD && own.present)) {
		out_unsigned(cell, own.period, 0);
	} else if (column->kind == BASELINE && own.present) {
		heat = percent_of(own.period, own.total);
		print_decimal(cell, heat, 2, 0);
		out_text(cell, style->table.separator ? "" : "%");
	} else if (column->kind == RESULT && style->comparison.method == COMPARE_CYCLES) {
		describe_change(cell, block, blocks_of_row(printer, row, column->input));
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

static int compare_changes(const void *left, const void *right)
{
	const struct changed_block *a = left, *b = right;
	int order = COMPARE(imaxabs(b->change), imaxabs(a->change));
	return order ?: COMPARE(block_offset(a->block), block_offset(b->block)) ?: COMPARE(a->block, b->block);
}

/* Lists the baseline's blocks that some other input has too, the largest change first. */
static bool list_changes(struct printer *printer, const struct row *row)
{
	const timed_blocks *baseline = blocks_of_row(printer, row, 0);
	printer->changes.count = 0;
	for (size_t i = 0; baseline && i < baseline->count; i++) {
		struct changed_block changed = { &baseline->items[i] };
		bool paired = false;
		for (uint32_t input = 1; input < printer->profile->inputs; input++) {
			int64_t change;
			paired |= block_change(changed.block, blocks_of_row(printer, row, input), &change);
			changed.change = input == printer->style->comparison.order ? change : changed.change;
		}
		if (paired && !vec_append(&printer->changes, changed))
			return false;
	}
	vec_sort(&printer->changes, compare_changes);
	return true;
}

static void free_indexes(struct printer *printer)
{
	vec_each(index, &printer->indexes)
		block_index_free(index);
	vec_free(&printer->indexes);
}

static bool index_blocks(struct printer *printer, const struct histogram *histogram)
{
	const struct profile_event *events = printer->profile->events.items;
	free_indexes(printer);
	if (!vec_extend_to(&printer->indexes, printer->profile->inputs))
		return false;
	vec_each(member, &histogram->members) {
		/* The events of each input follow those of the one before. */
		uint32_t first = 0;
		while (events[first].input != member->input)
			first++;
		const struct event *recorded =
			printer->style->recordings[member->input]->events.list.items[member->event->index - first];
		if (!block_index_fill(&printer->indexes.items[member->input], printer->style->blocks, recorded))
			return false;
	}
	return true;
}

static bool print_rows(struct printer *printer, const struct histogram *histogram)
{
	bool by_block = printer->style->comparison.method == COMPARE_CYCLES;
	if (by_block && !index_blocks(printer, histogram))
		return false;
	vec_each(compared, &printer->rows) {
		bool starts_noise = compared->noise && (compared == printer->rows.items || !compared[-1].noise);
		if (starts_noise && !printer->style->table.quiet && !printer->style->table.separator)
			out_text(printer->out, "# Within sampling noise:\n");
		if (by_block && !list_changes(printer, compared->row))
			return false;
		if (!printer->changes.count)
			print_row(printer, compared->row, NULL);
		vec_each(changed, &printer->changes)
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
	vec_free(&printer.changes);
	free_indexes(&printer);
	out_free(&printer.cell);
	out_free(&printer.line);
	TRY_ALLOC(printed, err);
	return out_flush(out, err);
}
