#include <inttypes.h>

#include "text/sched/parts.h"

enum { TABLE_WIDTH = 138, TOTAL_WIDTH = 54, HISTOGRAM_WIDTH = 67, NAME_WIDTH = 22, LONGEST_BAR = 40 };

static void print_rule(struct out *out, int32_t width)
{
	out_char(out, ' ');
	out_repeat(out, '-', width);
	out_char(out, '\n');
}

static void print_duration(struct out *out, uint64_t time, int32_t width)
{
	if (time < 1000)
		out_printf(out, "%*" PRIu64 " ns |", width, time);
	else if (time < 1000000)
		out_printf(out, "%*.3f us |", width, (double)time / 1e3);
	else if (time < NS_PER_SECOND)
		out_printf(out, "%*.3f ms |", width, (double)time / 1e6);
	else
		out_printf(out, "%*.3f s  |", width, (double)time / 1e9);
}

static void print_row(struct out *out, const struct latency_row *row, struct out *label)
{
	label->size = 0;
	out_text(label, row->thread->name);
	if (row->threads > 1)
		out_printf(label, ":(%" PRIu32 ")", row->threads);
	else
		out_printf(label, ":%" PRId32, row->thread->tid);
	out_text(out, "  ");
	out_name(out, out_string(label), -NAME_WIDTH);
	out_text(out, "  |");
	print_duration(out, row->runtime, 12);
	out_printf(out, "%9" PRIu64 " |", row->count);
	print_duration(out, average_delay(row), 13);
	print_duration(out, row->max_delay, 13);
	print_seconds(out, row->max_end - row->max_delay, 20);
	out_text(out, " s |");
	print_seconds(out, row->max_end, 20);
	out_text(out, " s |\n");
}

static void describe_bucket(struct out *label, uint32_t bucket, bool linear)
{
	bool is_last = bucket == LATENCY_BUCKETS - 1;
	uint32_t step = LINEAR_BUCKET_NS / 1000;
	if (!bucket)
		out_printf(label, "< %u us", linear ? step : 1);
	else if (is_last)
		out_text(label, linear ? ">= 2.1 ms" : ">= 1.05 s");
	else if (linear && bucket < 10)
		out_printf(label, "%u - %u us", bucket * step, (bucket + 1) * step);
	else if (linear)
		out_printf(label, "%.1f - %.1f ms", bucket / 10.0, (bucket + 1) / 10.0);
	else if (bucket <= 10)
		out_printf(label, "%u - %u us", 1U << (bucket - 1), 1U << bucket);
	else
		out_printf(label, "%u - %u ms", 1U << (bucket - 11), 1U << (bucket - 10));
}

static void print_histogram(struct out *out, const struct latencies *latencies, struct out *label)
{
	out_printf(out, "\n CPU Wait Latency Distribution Histogram (between snapshots) (total samples: %" PRIu64 ")\n",
		   latencies->count);
	print_rule(out, HISTOGRAM_WIDTH);
	out_text(out, "  Latency Range    |      Count |    Pct | Histogram Graph\n");
	print_rule(out, HISTOGRAM_WIDTH);
	for (uint32_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
		uint64_t count = latencies->buckets[bucket];
		if (!count)
			continue;
		label->size = 0;
		describe_bucket(label, bucket, latencies->options->linear);
		out_printf(out, "  %-16s | %10" PRIu64 " | %5.1f%% | ", out_string(label), count,
			   percent_of(count, latencies->count));
		out_repeat(out, '#', (int64_t)MAX(count * LONGEST_BAR / latencies->count, 1));
		out_char(out, '\n');
	}
	print_rule(out, HISTOGRAM_WIDTH);
}

static void print_doubts(struct out *out, const struct sched_tracker *tracker, const struct tally *tally)
{
	print_lost_share(out, tally);
	if (tracker->broken_switches && tracker->wakeups)
		out_printf(out, "  INFO: %.3f%% context switch bugs (%" PRIu64 " out of %" PRIu64 ")%s\n",
			   percent_of(tracker->broken_switches, tracker->wakeups), tracker->broken_switches,
			   tracker->wakeups, tally->lost_records ? " (due to lost events?)" : "");
}

void print_latencies(struct out *out, const struct latencies *latencies, const struct tally *tally, bool histogram)
{
	if (!latencies->rows.count) {
		out_text(out, "No matching trace samples found.\n");
		return;
	}
	AUTO(out_free) struct out label = { 0 };
	out_char(out, '\n');
	print_rule(out, TABLE_WIDTH);
	out_text(out, "  Task                    |    Runtime     |  Count   |    Avg delay    |    Max delay    |"
		      "      Max delay start  |     Max delay end     |\n");
	print_rule(out, TABLE_WIDTH);
	vec_each(row, &latencies->rows)
		print_row(out, row, &label);
	print_rule(out, TABLE_WIDTH);
	out_text(out, "  TOTAL:                  |");
	print_duration(out, latencies->runtime, 12);
	out_printf(out, "%9" PRIu64 " |\n", latencies->count);
	print_rule(out, TOTAL_WIDTH);
	print_doubts(out, &latencies->tracker, tally);
	out_char(out, '\n');
	if (histogram && latencies->count)
		print_histogram(out, latencies, &label);
	out->failure = out->failure ?: label.failure;
}
