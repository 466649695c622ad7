#include "text/annotate/code.h"

#include <errno.h>
#include <inttypes.h>

#include "resolve/instructions.h"
#include "text/access.h"
#include "text/event_group.h"
#include "text/report/percent.h"

#define ADDRESS_COLOUR "\033[35m"
#define CODE_COLOUR "\033[34m"

enum { RAW_BYTES_WIDTH = 24, RULE_OVERHANG = 4, TAB_WIDTH = 8 };

struct printer {
	struct out *out;
	const struct annotation *annotation;
	const struct hits *hits;
	const struct annotate_style *style;
	int32_t counts_width, address_width;
};

/* The instructions of one source line, or one instruction that has none. */
struct line_sum {
	const struct annotation_line *line;
	struct event_total *counts;
};

typedef VEC(struct line_sum) line_sums;

static struct event_total whole_of(const struct printer *printer, uint32_t column)
{
	const struct annotation *annotation = printer->annotation;
	return printer->style->global ? hits_total(printer->hits, annotation->columns.events[column])
				      : annotation->totals[column];
}

/* NULL unless the counts stand out in some column. */
static const char *heat_colour(const struct printer *printer, const struct event_total *counts)
{
	double most = 0;
	for (uint32_t column = 0; counts && column < printer->annotation->columns.count; column++)
		most = MAX(most, count_percent(printer->style, counts[column], whole_of(printer, column)));
	return percent_colour(most);
}

static void print_counts(const struct printer *printer, const struct annotate_style *style,
			 const struct event_total *counts)
{
	for (uint32_t column = 0; column < printer->annotation->columns.count; column++)
		print_count(printer->out, style, counts ? counts[column] : (struct event_total){ 0 },
			    whole_of(printer, column));
}

static void print_place(const struct printer *printer, const struct annotation_line *line)
{
	struct out *out = printer->out;
	if (line->source.path) {
		out_name(out, line->source.shown_path, 0);
		out_char(out, ':');
		out_unsigned(out, line->source.line, 0);
	} else {
		out_name(out, printer->annotation->function.object->short_name, 0);
		out_char(out, '[');
		out_hex(out, line->address, 0);
		out_char(out, ']');
	}
	if (line->user_source.path) {
		out_text(out, " (inlined at ");
		out_name(out, line->user_source.shown_path, 0);
		out_printf(out, ":%" PRIu32 ")", line->user_source.line);
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct annotation_line *a = ((const struct line_sum *)left)->line;
	const struct annotation_line *b = ((const struct line_sum *)right)->line;
	if (!a->source.path || !b->source.path)
		return COMPARE(!a->source.path, !b->source.path) ?: COMPARE(a->address, b->address);
	return strcmp(a->source.path, b->source.path) ?: COMPARE(a->source.line, b->source.line) ?: strcmp(a->user_source.path ?: "", b->user_source.path ?: "") ?: COMPARE(a->user_source.line, b->user_source.line);
}

static int compare_sums(const void *left, const void *right, void *column_count)
{
	const struct line_sum *a = left, *b = right;
	return compare_heat(a->counts, b->counts, *(uint32_t *)column_count) ?: compare_places(a, b);
}

static bool sum_by_source_line(const struct annotation *annotation, struct arena *arena, line_sums *sums)
{
	uint32_t columns = annotation->columns.count;
	vec_each(line, &annotation->lines) {
		struct line_sum sum = { line, line->counts
						      ? arena_copy(arena, line->counts, columns * sizeof *sum.counts)
						      : NULL };
		if (line->counts && !(sum.counts && vec_append(sums, sum)))
			return false;
	}
	vec_sort(sums, compare_places);
	size_t kept = 0;
	vec_each(sum, sums) {
		if (!kept || compare_places(sum, &sums->items[kept - 1])) {
			sums->items[kept++] = *sum;
			continue;
		}
		for (uint32_t column = 0; column < columns; column++)
			event_total_add(&sums->items[kept - 1].counts[column], sum->counts[column]);
	}
	sums->count = kept;
	if (kept > 1)
		qsort_r(sums->items, kept, sizeof *sums->items, compare_sums, &columns);
	return true;
}

static void print_line_summary(const struct printer *printer)
{
	struct out *out = printer->out;
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_VEC line_sums sums = { 0 };
	if (!sum_by_source_line(printer->annotation, &arena, &sums)) {
		out->failure = ENOMEM;
		return;
	}
	struct annotate_style percentages = *printer->style;
	percentages.form = COUNT_PERCENT;
	out_text(out, "\nSorted summary for file ");
	out_name(out, printer->annotation->function.object->path, 0);
	out_text(out, "\n----------------------------------------------\n\n");
	bool any = false;
	vec_each(sum, &sums) {
		const char *colour = heat_colour(printer, sum->counts);
		if (!colour)
			continue;
		any = true;
		print_counts(printer, &percentages, sum->counts);
		begin_colour(out, percentages.colour ? colour : NULL);
		out_char(out, ' ');
		print_place(printer, sum->line);
		out_char(out, '\n');
		end_colour(out, percentages.colour ? colour : NULL);
	}
	if (!any)
		out_printf(out, " Nothing higher than %.1f%%\n", WARM_PERCENT);
}

static void print_heading(const struct printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	const struct annotate_style *style = printer->style;
	const struct object *object = annotation->function.object;
	AUTO(out_free) struct out heading = { 0 };
	out_char(&heading, ' ');
	out_padded(&heading, count_heading(style), -printer->counts_width);
	out_text(&heading, "|\tSource code & Disassembly of ");
	out_name(&heading, style->full_paths ? object->path : object->short_name, 0);
	out_text(&heading, " for ");
	for (uint32_t column = 0; column < annotation->columns.count; column++)
		print_event_among(&heading, annotation->columns.events[column], column, annotation->columns.count,
				  style->grouped_as_recorded);
	out_printf(&heading, " (%" PRIu64 " samples, percent: %s %s)\n", annotation->totals[0].samples,
		   style->global ? "global" : "local", style->by_samples ? "hits" : "period");
	out_append(printer->out, &heading);
	out_repeat(printer->out, '-', (int64_t)heading.size + RULE_OVERHANG);
	out_char(printer->out, '\n');
}

/* An empty text gets no number. */
static void print_numbered(const struct printer *printer, uint32_t number, const char *text)
{
	out_repeat(printer->out, ' ', printer->counts_width);
	out_text(printer->out, " :");
	if (*text) {
		out_char(printer->out, ' ');
		out_unsigned(printer->out, number, -printer->address_width);
		out_char(printer->out, ' ');
		out_name(printer->out, text, 0);
	}
	out_char(printer->out, '\n');
}

/* perf passes on the first lines of objdump's text, with their numbers there. */
static void print_preamble(const struct printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	AUTO(out_free) struct out text = { 0 };
	for (uint32_t i = 0; i < 3; i++)
		print_numbered(printer, 0, "");
	out_printf(&text, "Disassembly of section %s:", annotation->section);
	print_numbered(printer, 3, out_string(&text));
	print_numbered(printer, 0, "");
	text.size = 0;
	out_printf(&text, "%016" PRIx64 " <%s>:", annotation->start,
		   symbol_name(annotation->function.object, annotation->function.symbol));
	print_numbered(printer, 5, out_string(&text));
}

static void print_raw_bytes(struct out *out, struct span bytes)
{
	print_instruction_bytes(out, bytes);
	out_repeat(out, ' ', RAW_BYTES_WIDTH - 3 * (int64_t)bytes.size);
}

/* Of the runs through an instruction: the share that jumped to it, and the share that it sent elsewhere. */
static void print_flow_comment(struct out *out, const struct line_flow *flow)
{
	if (!flow || !(flow->entered | flow->left))
		return;
	out_text(out, "\t#");
	if (flow->entered)
		out_printf(out, " +%.2f%%", percent_of(flow->entered, flow->runs));
	if (flow->left)
		out_printf(out, " -%.2f%%", percent_of(flow->left, flow->runs));
	if (flow->predicted | flow->mispredicted)
		out_printf(out, " (p:%.2f%%)", percent_of(flow->predicted, flow->predicted + flow->mispredicted));
}

static void print_instruction(const struct printer *printer, const struct annotation_line *line)
{
	struct out *out = printer->out;
	const struct annotate_style *style = printer->style;
	print_counts(printer, style, line->counts);
	out_text(out, style->colour ? " : " ADDRESS_COLOUR "  " : " :   ");
	out_hex(out, line->address, printer->address_width);
	out_text(out, style->colour ? ":" PLAIN_COLOUR CODE_COLOUR : ":");
	out_repeat(out, ' ', TAB_WIDTH - (printer->address_width + 1) % TAB_WIDTH);
	if (style->raw_bytes)
		print_raw_bytes(out, line->bytes);
	out_name(out, line->text, 0);
	out_text(out, style->colour ? PLAIN_COLOUR : "");
	print_flow_comment(out, line->flow);
	print_outcomes_comment(out, line->outcomes);
	print_access_comment(out, line->access);
	const char *colour = style->line_summary ? heat_colour(printer, line->counts) : NULL;
	if (colour) {
		begin_colour(out, style->colour ? colour : NULL);
		out_text(out, " // ");
		print_place(printer, line);
		end_colour(out, style->colour ? colour : NULL);
	}
	out_char(out, '\n');
}

void print_annotation(struct out *out, const struct annotation *annotation, const struct hits *hits,
		      const struct annotate_style *style)
{
	struct printer printer = { out, annotation, hits, style,
				   count_width(style) * (int32_t)annotation->columns.count };
	for (uint64_t last = annotation->lines.count ? vec_last(&annotation->lines).address : 0; last; last >>= 4)
		printer.address_width++;
	if (style->line_summary)
		print_line_summary(&printer);
	print_heading(&printer);
	print_preamble(&printer);
	vec_each(line, &annotation->lines) {
		if (line->bytes.size)
			print_instruction(&printer, line);
		else
			print_numbered(&printer, line->source.line, line->text);
	}
}
