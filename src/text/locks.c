#include "text/locks.h"

#include <inttypes.h>

#include "analysis/locks/lock_type.h"
#include "text/duration.h"

enum { NAME_WIDTH = 20, CUT_NAME_LENGTH = 16, COUNT_WIDTH = 10, TIME_WIDTH = 12, TYPE_WIDTH = 10, ADDRESS_WIDTH = 16 };

static const struct {
	const char *name, *heading;
	int32_t width;
} figures[LOCK_FIGURES] = {
	[ACQUIRED] = { "acquired", "acquired", COUNT_WIDTH }, [CONTENDED] = { "contended", "contended", COUNT_WIDTH },
	[AVG_WAIT] = { "avg_wait", "avg wait", TIME_WIDTH },  [WAIT_TOTAL] = { "wait_total", "total wait", TIME_WIDTH },
	[WAIT_MAX] = { "wait_max", "max wait", TIME_WIDTH },  [WAIT_MIN] = { "wait_min", "min wait", TIME_WIDTH },
};

static const char *const bad_step_names[BAD_STEP_KINDS] = { "acquire", "acquired", "contended", "release" };

const char *lock_figure_name(enum lock_figure figure)
{
	return figures[figure].name;
}

/* `gap` stands between aligned columns. */
static void separate(struct out *out, const struct lock_style *style, const char *gap)
{
	out_text(out, style->separator ?: gap);
	if (style->separator)
		out_char(out, ' ');
}

static int32_t aligned(const struct lock_style *style, int32_t width)
{
	return style->separator ? 0 : width;
}

static void print_headings(struct out *out, const struct lock_style *style)
{
	for (uint32_t i = 0; i < style->column_count; i++) {
		out_padded(out, figures[style->columns[i]].heading, aligned(style, figures[style->columns[i]].width));
		separate(out, style, " ");
	}
}

static void print_figures(struct out *out, const struct lock_row *row, const struct lock_style *style)
{
	for (uint32_t i = 0; i < style->column_count; i++) {
		enum lock_figure figure = style->columns[i];
		if (style->separator || figure == ACQUIRED || figure == CONTENDED)
			out_unsigned(out, row->figures[figure], aligned(style, figures[figure].width));
		else
			print_duration(out, row->figures[figure], figures[figure].width);
		separate(out, style, " ");
	}
}

static void print_bad_rate(struct out *out, uint64_t bad, uint64_t total)
{
	out_printf(out, "\n=== output for debug ===\n\nbad: %" PRIu64 ", total: %" PRIu64 "\nbad rate: %.2f %%\n", bad,
		   total, percent_of(bad, total));
}

/* Of the first `count` rows. */
static void print_bad_steps(struct out *out, const struct lock_stats *stats, size_t count,
			    const struct lock_style *style)
{
	uint64_t steps = 0, broken = 0;
	for (size_t kind = 0; kind < BAD_STEP_KINDS; kind++)
		steps += stats->bad_steps[kind];
	for (size_t i = 0; i < count; i++)
		broken += stats->rows.items[i].broken;
	if (style->quiet || !count || (!steps && !style->verbose))
		return;
	if (style->separator) {
		out_printf(out, "# debug: total=%" PRIu64 "%s bad=%" PRIu64, count + broken, style->separator, broken);
		for (size_t kind = 0; kind < BAD_STEP_KINDS; kind++)
			out_printf(out, "%s bad_%s=%" PRIu64, style->separator, bad_step_names[kind],
				   stats->bad_steps[kind]);
		out_char(out, '\n');
		return;
	}
	print_bad_rate(out, broken, count);
	out_text(out, "histogram of events caused bad sequence\n");
	for (size_t kind = 0; kind < BAD_STEP_KINDS; kind++)
		out_printf(out, "%11s: %" PRIu64 "\n", bad_step_names[kind], stats->bad_steps[kind]);
}

static void print_cut_name(struct out *out, const char *name)
{
	char cut[NAME_WIDTH];
	if (strlen(name) >= NAME_WIDTH) {
		memcpy(cut, name, CUT_NAME_LENGTH);
		memcpy(cut + CUT_NAME_LENGTH, "...", sizeof "...");
		name = cut;
	}
	out_name(out, name, NAME_WIDTH);
	out_char(out, ' ');
}

void print_lock_report(struct out *out, const struct lock_stats *stats, const struct lock_style *style)
{
	if (!style->quiet) {
		print_cut_name(out, "Name");
		print_headings(out, style);
		out_text(out, "\n\n");
	}
	size_t seen = 0;
	for (uint32_t shown = 0; seen < stats->rows.count && shown < style->most_rows; seen++) {
		const struct lock_row *row = &stats->rows.items[seen];
		if (!row->figures[ACQUIRED])
			continue;
		print_cut_name(out, lock_row_name(stats, row));
		print_figures(out, row, style);
		out_char(out, '\n');
		shown++;
	}
	print_bad_steps(out, stats, seen, style);
}

static void print_contention_heading(struct out *out, enum lock_grouping grouping, const struct lock_style *style)
{
	static const struct {
		const char *first, *second, *third;
		int32_t width;
	} labels[] = { [BY_CALLER] = { "type", "caller", NULL, TYPE_WIDTH },
		       [BY_THREAD] = { "pid", "comm", NULL, TYPE_WIDTH },
		       [BY_LOCK] = { "address", "symbol", "type", ADDRESS_WIDTH } };
	out_text(out, style->separator ? "# output: " : "");
	print_headings(out, style);
	out_padded(out, labels[grouping].first, aligned(style, labels[grouping].width + 2));
	separate(out, style, "   ");
	out_text(out, labels[grouping].second);
	const char *third =
		grouping == BY_CALLER && (style->verbose || style->stacks) ? "stacktrace" : labels[grouping].third;
	if (third && style->separator) {
		separate(out, style, "");
		out_text(out, third);
	}
	out_text(out, style->separator ? "\n" : "\n\n");
}

static void print_caller(struct out *out, const struct frame *frame)
{
	if (!frame || !frame->name) {
		out_text(out, "Unknown");
		return;
	}
	out_name(out, frame->name, 0);
	if (frame->symbol && frame->address != frame->symbol->start)
		out_printf(out, "+%#" PRIx64, frame->address - frame->symbol->start);
}

static void print_stack(struct out *out, struct stack stack, const struct lock_style *style)
{
	if (style->separator)
		separate(out, style, "");
	for (uint32_t i = 0; i < stack.count; i++) {
		out_text(out, !style->separator ? "\n\t\t\t" : i ? ":" : "");
		out_hex_prefixed(out, stack.entries[i].ip);
		out_text(out, style->separator ? " " : "  ");
		print_caller(out, stack.entries[i].frame);
	}
}

static void print_label(struct out *out, const struct lock_stats *stats, const struct lock_row *row,
			const struct lock_style *style)
{
	enum lock_grouping grouping = stats->options->grouping;
	out_text(out, style->separator ? "" : "  ");
	if (grouping == BY_CALLER)
		out_padded(out, lock_type_name(row->flags), aligned(style, TYPE_WIDTH));
	else if (grouping == BY_THREAD)
		out_signed(out, row->task->tid, aligned(style, TYPE_WIDTH));
	else
		out_hex_zeros(out, row->address, (uint32_t)aligned(style, ADDRESS_WIDTH));
	separate(out, style, "   ");
	if (grouping == BY_CALLER)
		print_caller(out, row->caller);
	else
		out_name(out, lock_row_name(stats, row), 0);
	if (grouping == BY_LOCK) {
		separate(out, style, " (");
		out_text(out, lock_family_name(row->flags));
		out_text(out, style->separator ? "" : ")");
	}
}

void print_lock_contention(struct out *out, const struct lock_stats *stats, const struct lock_style *style)
{
	if (!style->quiet)
		print_contention_heading(out, stats->options->grouping, style);
	uint32_t shown = 0;
	vec_each(row, &stats->rows) {
		if (!row->figures[WAIT_TOTAL] || shown++ >= style->most_rows)
			continue;
		print_figures(out, row, style);
		print_label(out, stats, row, style);
		if (style->stacks)
			print_stack(out, row->stack, style);
		out_char(out, '\n');
	}
	print_bad_steps(out, stats, stats->rows.count, style);
	if (!style->verbose || style->quiet || style->separator || !stats->rows.count)
		return;
	/* These are what perf's BPF program can fail at, which no recording does. */
	print_bad_rate(out, 0, stats->rows.count);
	out_text(out, "histogram of failure reasons\n       task: 0\n      stack: 0\n       time: 0\n       data: 0\n");
}

void print_lock_threads(struct out *out, const struct lock_stats *stats)
{
	out_text(out, " Thread ID: comm\n");
	vec_each(task, &stats->threads) {
		out_printf(out, "%10" PRId32 ": ", (*task)->tid);
		out_name(out, (*task)->thread->last_name, 0);
		out_char(out, '\n');
	}
}

void print_lock_addresses(struct out *out, const struct lock_stats *stats)
{
	out_text(out, "Address of instance: name of class\n");
	vec_each(row, &stats->rows) {
		out_printf(out, " %#" PRIx64 ": ", row->address);
		out_name(out, row->name, 0);
		out_char(out, '\n');
	}
}
