#include "text/simd_report.h"

#include <inttypes.h>

#include "analysis/simd.h"

#define OBJECT_TITLE "Shared Object"

static const char *object_name(const struct frame *frame)
{
	return frame->object ? frame->object->short_name : "[unknown]";
}

static void print_share(struct out *out, uint64_t part, uint64_t whole, bool applies)
{
	if (applies)
		out_printf(out, "  %7.2f%%", percent_of(part, whole));
	else
		out_padded(out, "-", 10);
}

static void print_row(struct out *out, const struct simd_row *row, uint64_t total_period, int32_t object_width)
{
	const struct simd_counts *counts = &row->counts;
	print_share(out, counts->period, total_period, true);
	out_unsigned(out, counts->samples, 10);
	print_share(out, counts->masked, counts->samples, true);
	print_share(out, counts->active_lanes, counts->lanes, counts->masked);
	print_share(out, counts->floats, counts->samples, true);
	print_share(out, counts->denormals, counts->samples, counts->floats);
	print_share(out, counts->not_a_numbers, counts->samples, counts->floats);
	out_text(out, "  ");
	out_name(out, object_name(row->frame), -object_width);
	out_text(out, "  ");
	out_name(out, row->frame->name ? row->frame->name : "[unknown]", 0);
	out_char(out, '\n');
}

static void print_table(struct out *out, const struct simd_row *rows, size_t count, double percent_limit)
{
	uint64_t period = 0, samples = 0;
	size_t object_width = strlen(OBJECT_TITLE);
	for (size_t i = 0; i < count; i++) {
		period += rows[i].counts.period;
		samples += rows[i].counts.samples;
		object_width = MAX(object_width, name_width(object_name(rows[i].frame)));
	}
	out_printf(out, "# Samples: %" PRIu64 " of event '", samples);
	out_name(out, rows->event->name, 0);
	out_text(out, "'\n#\n# Overhead   Samples    Masked  Mask use     Float  Denormal       NaN  ");
	out_padded(out, OBJECT_TITLE, -(int32_t)object_width);
	out_text(out, "  Symbol\n# ........  ........  ........  ........  ........  ........  ........  ");
	out_repeat(out, '.', (int64_t)object_width);
	out_text(out, "  ......\n#\n");
	for (size_t i = 0; i < count && percent_of(rows[i].counts.period, period) >= percent_limit; i++)
		print_row(out, &rows[i], period, (int32_t)object_width);
	out_char(out, '\n');
}

enum sift_status print_simd_report(struct out *out, const struct recording *recording, struct session *session,
				   double percent_limit, struct sift_error *err)
{
	AUTO_VEC simd_rows rows = { 0 };
	TRY(analyse_simd(recording, session, &rows, err));
	for (size_t first = 0, end = 0; first < rows.count; first = end) {
		while (end < rows.count && rows.items[end].event == rows.items[first].event)
			end++;
		print_table(out, rows.items + first, end - first, percent_limit);
	}
	if (!rows.count)
		notes_add(recording->notes, NOTE_WARNING, "%s: no sample with vector registers was selected",
			  recording->path);
	return SIFT_OK;
}
