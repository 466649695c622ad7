#include "text/tally.h"

#include <inttypes.h>

#include "file/features.h"

static void print_count(struct out *out, const char *name, uint64_t count)
{
	out_printf(out, "%20s events: %10" PRIu64, name, count);
}

static void print_count_if_any(struct out *out, const char *name, uint64_t count)
{
	if (count) {
		print_count(out, name, count);
		out_char(out, '\n');
	}
}

static void print_event_tally(struct out *out, const struct event *event, struct event_tally tally, bool with_losses)
{
	if (!with_losses)
		tally.lost_samples = tally.dropped_samples = 0;
	if (!tally.samples && !tally.lost_samples && !tally.dropped_samples)
		return;
	out_name(out, event->name, 0);
	out_text(out, " stats:\n");
	print_count_if_any(out, "SAMPLE", tally.samples);
	print_count_if_any(out, "LOST_SAMPLES", tally.lost_samples);
	print_count_if_any(out, "LOST_SAMPLES (BPF)", tally.dropped_samples);
}

void print_tally(struct out *out, const struct recording *recording, const struct tally *tally, bool with_losses)
{
	out_text(out, "\nAggregated stats:");
	if (has_feature(recording, FEATURE_AUXTRACE))
		out_text(out, " (excludes AUX area (e.g. instruction trace) decoded / synthesized events)");
	out_char(out, '\n');
	print_count_if_any(out, "TOTAL", tally->records);
	for (uint32_t type = 0; type < RECORD_TOOL_END; type++) {
		if (tally->by_type[type]) {
			print_count(out, record_type_name(type), tally->by_type[type]);
			out_printf(out, "  (%4.1f%%)\n", 100.0 * (double)tally->by_type[type] / (double)tally->records);
		}
	}
	for (size_t i = 0; i < tally->events.count; i++)
		print_event_tally(out, recording->events.list.items[i], tally->events.items[i], with_losses);
}
