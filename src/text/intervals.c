#include "text/intervals.h"

#include <inttypes.h>

#include "text/duration.h"

enum { DURATION_WIDTH = 10, BAR_WIDTH = 40 };

static void print_count(struct out *out, const char *label, uint64_t count)
{
	out_printf(out, "  %-14s%*" PRIu64 "\n", label, DURATION_WIDTH, count);
}

static void print_counts(struct out *out, const struct intervals *intervals)
{
	out_text(out, "# From ");
	out_name(out, intervals->options.start->name, 0);
	out_text(out, " to ");
	out_name(out, intervals->options.end->name, 0);
	out_text(out, intervals->nested ? " in the same thread, nested\n\n" : " in the same thread\n\n");
	print_count(out, "count", intervals->durations->count);
	if (intervals->without_end)
		print_count(out, "without end", intervals->without_end);
	if (intervals->without_start)
		print_count(out, "without start", intervals->without_start);
	if (intervals->interrupted)
		print_count(out, "unknown", intervals->interrupted);
}

static void print_figure(struct out *out, const char *label, uint64_t duration)
{
	out_printf(out, "  %-14s", label);
	print_duration(out, duration, DURATION_WIDTH);
	out_char(out, '\n');
}

static void print_figures(struct out *out, const struct distribution *durations)
{
	static const struct {
		const char *label;
		uint32_t thousandths;
	} quantiles[] = { { "min", 0 },	  { "p50", 500 },   { "p90", 900 },
			  { "p99", 990 }, { "p99.9", 999 }, { "max", 1000 } };
	out_char(out, '\n');
	print_figure(out, "total", durations->total);
	print_figure(out, "mean", durations->total / durations->count);
	for (size_t i = 0; i < COUNT_OF(quantiles); i++)
		print_figure(out, quantiles[i].label, distribution_quantile(durations, quantiles[i].thousandths));
}

static void print_histogram(struct out *out, const struct distribution *durations)
{
	uint64_t tallest = 1, seen = 0;
	for (size_t width = 0; width < DURATION_WIDTHS; width++)
		tallest = MAX(tallest, durations->by_width[width]);
	out_text(out, "\n#   At least       Below       Count    Share\n");
	for (size_t width = 0; seen < durations->count; width++) {
		uint64_t count = durations->by_width[width];
		seen += count;
		if (!seen)
			continue;
		print_duration(out, width ? BIT(width - 1) : 0, DURATION_WIDTH + 2);
		print_duration(out, width < 64 ? BIT(width) : UINT64_MAX, DURATION_WIDTH + 2);
		out_printf(out, "%12" PRIu64 "%8.2f%%%s", count, percent_of(count, durations->count),
			   count ? "  " : "");
		out_repeat(out, '*', (int64_t)((count * BAR_WIDTH + tallest - 1) / tallest));
		out_char(out, '\n');
	}
}

static void print_frame(struct out *out, const struct stack_entry *entry)
{
	const struct frame *frame = entry->frame;
	out_repeat(out, ' ', DURATION_WIDTH + 6);
	if (frame->name)
		out_name(out, frame->name, 0);
	else
		out_hex_prefixed(out, frame->address);
	out_text(out, " (");
	out_name(out, frame->inlined ? "inlined" : frame->object ? frame->object->short_name : "[unknown]", 0);
	out_text(out, ")\n");
}

static void print_slow(struct out *out, const struct slow_interval *slow)
{
	const struct mark *start = slow->start;
	out_char(out, '\n');
	print_duration(out, slow->duration, DURATION_WIDTH + 2);
	out_text(out, "  ");
	out_name(out, start->task->comm, 0);
	out_printf(out, " %" PRId32 "/%" PRId32, start->task->pid, start->task->tid);
	if (start->cpu >= 0)
		out_printf(out, " [%03" PRId32 "]", start->cpu);
	out_printf(out, " %" PRIu64 ".%09" PRIu64 "%s%s\n", start->time / NS_PER_SECOND, start->time % NS_PER_SECOND,
		   *mark_text(start) ? ": " : "", mark_text(start));
	for (uint32_t i = 0; i < start->depth; i++)
		print_frame(out, &start->stack[i]);
}

void print_intervals(struct out *out, const struct intervals *intervals)
{
	print_counts(out, intervals);
	if (!intervals->durations->count)
		return;
	print_figures(out, intervals->durations);
	print_histogram(out, intervals->durations);
	if (intervals->slowest.count)
		out_text(out, "\n# The slowest, as they started\n");
	vec_each(slow, &intervals->slowest)
		print_slow(out, slow);
}
