#include "text/report/block_table.h"

#include <inttypes.h>

#include "text/report/percent.h"
#include "text/report/report.h"

enum { SHARE, CYCLES, MEAN_SHARE, MEAN, RANGE, OBJECT, COLUMN_COUNT };

static const struct {
	const char *header;
	int32_t width;
} columns[COLUMN_COUNT] = { { "Sampled Cycles%", 15 },
			    { "Sampled Cycles", 14 },
			    { "Avg Cycles%", 11 },
			    { "Avg Cycles", 10 },
			    { "[Program Block Range]", BLOCK_RANGE_WIDTH },
			    { "Shared Object", 20 } };

struct printer {
	struct out *out;
	const struct report_style *style;
	uint64_t cycles, means; /* of all blocks */
	struct out cell;
};

static void print_heading(const struct printer *printer, const struct event *event, struct block_totals totals)
{
	struct out *out = printer->out;
	const char *separator = printer->style->separator;
	out_text(out, "# ");
	print_samples_of(out, totals.samples, event->group_size > 1);
	out_name(out, event->name, 0);
	out_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n#\n", totals.branches);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		out_text(out, i ? separator ?: "  " : "# ");
		out_padded(out, columns[i].header, separator ? 0 : columns[i].width);
	}
	for (size_t i = 0; !separator && i < COLUMN_COUNT; i++) {
		out_text(out, i ? "  " : "\n# ");
		out_repeat(out, '.', columns[i].width);
	}
	out_text(out, separator ? "\n" : "\n#\n");
}

static void print_short_count(struct out *out, uint64_t count)
{
	if (count < 1000)
		out_unsigned(out, count, 0);
	else
		out_printf(out, "%.1f%c", (double)count / (count < 1000000 ? 1e3 : 1e6), count < 1000000 ? 'K' : 'M');
}

static void describe(struct printer *printer, const struct timed_block *block, size_t column)
{
	struct out *cell = &printer->cell;
	cell->size = 0;
	if (column == SHARE)
		print_percent(cell, percent_of(block->cycles, printer->cycles), 0, false);
	else if (column == MEAN_SHARE)
		print_percent(cell, percent_of(mean_cycles(block), printer->means), 0, false);
	else if (column == RANGE)
		print_block_range(cell, block);
	else if (column == OBJECT)
		out_name(cell, block->end->object->short_name, 0);
	else
		print_short_count(cell, column == CYCLES ? block->cycles : mean_cycles(block));
}

static void print_row(struct printer *printer, const struct timed_block *block)
{
	const char *separator = printer->style->separator;
	double share = percent_of(block->cycles, printer->cycles);
	if (share < printer->style->least_percent)
		return;
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		const char *colour = i == SHARE && printer->style->colour && !separator ? percent_colour(share) : NULL;
		describe(printer, block, i);
		out_text(printer->out, !separator ? "  " : i ? separator : "");
		begin_colour(printer->out, colour);
		out_padded(printer->out, out_string(&printer->cell), separator ? 0 : columns[i].width);
		end_colour(printer->out, colour);
	}
	out_char(printer->out, '\n');
}

static int compare_cycles(const void *left, const void *right)
{
	const struct timed_block *a = left, *b = right;
	int order = COMPARE(b->cycles, a->cycles) ?: strcmp(a->end->object->path, b->end->object->path);
	return order ?: COMPARE(a->end->address, b->end->address) ?: COMPARE(a->runs, b->runs) ?: strcmp(a->end->name, b->end->name);
}

static bool print_table(struct printer *printer, const struct blocks *blocks, const struct event *event)
{
	struct block_totals totals = blocks->totals.items[event->index];
	AUTO_VEC VEC(struct timed_block) rows = { 0 };
	struct block_span rest = all_blocks(blocks);
	printer->cycles = totals.cycles;
	printer->means = 0;
	for (struct timed_block block; take_timed_block(&rest, event, &block); printer->means += mean_cycles(&block))
		if (!vec_append(&rows, block))
			return false;
	vec_sort(&rows, compare_cycles);
	if (!printer->style->quiet)
		print_heading(printer, event, totals);
	vec_each(block, &rows)
		print_row(printer, block);
	return !printer->cell.failure;
}

enum sift_status print_block_tables(struct out *out, const struct recording *recording, const struct blocks *blocks,
				    uint64_t lost_samples, const struct report_style *style, struct sift_error *err)
{
	struct printer printer = { out, style };
	bool printed = true;
	if (!style->quiet)
		print_lost_samples(out, lost_samples);
	for (size_t i = 0; printed && i < blocks->totals.count; i++)
		printed = !blocks->totals.items[i].samples ||
			  print_table(&printer, blocks, recording->events.list.items[i]);
	out_free(&printer.cell);
	TRY_ALLOC(printed, err);
	return out_flush(out, err);
}
