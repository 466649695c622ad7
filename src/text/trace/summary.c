#include <inttypes.h>

#include "text/trace/trace.h"

static double milliseconds(double time)
{
	return time / 1e6;
}

static void print_row(struct out *out, const struct trace_style *style, const struct call_total *total)
{
	out_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n", total->syscall->name,
		   total->calls, total->failures, milliseconds((double)total->sum),
		   milliseconds((double)total->shortest), milliseconds(total->mean),
		   milliseconds((double)total->longest), call_total_spread(total));
	for (size_t i = 0; style->errors && i < total->errors.count; i++) {
		struct syscall_error error;
		syscall_error_describe(total->syscall->abi.arch, total->errors.items[i].error, &error);
		out_printf(out, "\t\t\t\t%s: %" PRIu64 "\n", error.name, total->errors.items[i].count);
	}
}

static void print_table(struct out *out, const struct trace_style *style, struct call_totals *totals)
{
	out_text(out, "\n\n   syscall            calls  errors  total       min       avg       max       stddev\n"
		      "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
		      "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
	call_totals_rank(totals);
	for (size_t i = 0; i < MIN(totals->list.count, style->most_rows ?: SIZE_MAX); i++)
		print_row(out, style, &totals->list.items[i]);
	out_text(out, "\n\n");
}

static void print_faults(struct out *out, uint64_t major, uint64_t minor)
{
	if (major)
		out_printf(out, ", %" PRIu64 " majfaults", major);
	if (minor)
		out_printf(out, ", %" PRIu64 " minfaults", minor);
}

/* The busiest comes last, next to the prompt. */
static int compare_threads(const void *left, const void *right)
{
	const struct calling_thread *a = *(struct calling_thread *const *)left,
				    *b = *(struct calling_thread *const *)right;
	return COMPARE(a->events, b->events) ?: COMPARE(a->task->tid, b->task->tid) ?: COMPARE(a->entry_time, b->entry_time);
}

static void print_all_threads(struct out *out, const struct trace_style *style, struct calls *calls)
{
	uint64_t major = 0, minor = 0;
	vec_each(thread, &calls->threads) {
		major += (*thread)->major_faults;
		minor += (*thread)->minor_faults;
	}
	out_printf(out, " total, %" PRIu64 " events", calls->events);
	print_faults(out, major, minor);
	print_table(out, style, &calls->all);
}

void print_trace_summary(struct out *out, const struct trace_style *style, struct calls *calls)
{
	out_text(out, "\n Summary of events:\n\n");
	if (calls->options.threads_together) {
		print_all_threads(out, style, calls);
		return;
	}
	vec_sort(&calls->threads, compare_threads);
	vec_each(place, &calls->threads) {
		struct calling_thread *thread = *place;
		if (!thread->events)
			continue;
		out_char(out, ' ');
		out_name(out, thread->task->comm, 0);
		out_printf(out, " (%" PRId32 "), %" PRIu64 " events, %.1f%%", thread->task->tid, thread->events,
			   (double)thread->events / (double)calls->events * 100);
		print_faults(out, thread->major_faults, thread->minor_faults);
		print_table(out, style, &thread->totals);
	}
}
