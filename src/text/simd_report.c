#include "text/simd_report.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/simd/simd.h"

enum { SHARE_WIDTH = 10 };

static const struct {
	const char *name, *title;
} keys[SIMD_KEY_COUNT] = {
	[SIMD_BY_OBJECT] = { "dso", "Shared Object" },
	[SIMD_BY_SYMBOL] = { "symbol", "Symbol" },
	[SIMD_BY_LINE] = { "srcline", "Source:Line" },
	[SIMD_BY_FILE] = { "srcfile", "Source File" },
};

struct columns {
	enum simd_key keys[SIMD_KEY_COUNT];
	int32_t widths[SIMD_KEY_COUNT];
	uint32_t count, used;
};

static enum sift_status add_columns(struct columns *columns, const char *list, struct sift_error *err)
{
	for (size_t length; *(list += strspn(list, "+, ")); list += length) {
		enum simd_key key = 0;
		length = strcspn(list, ", ");
		while (key < SIMD_KEY_COUNT && strncasecmp(keys[key].name, list, length) != 0)
			key++;
		if (key == SIMD_KEY_COUNT)
			return fail(err, SIFT_INVALID, "--simd sorts by dso, sym, srcline and srcfile, not by '%.*s'",
				    (int)length, list);
		if (!(columns->used & BIT(key)))
			columns->keys[columns->count++] = key;
		columns->used |= 1u << key;
	}
	return SIFT_OK;
}

static void print_share(struct out *out, uint64_t part, uint64_t whole, bool applies)
{
	if (applies)
		out_printf(out, "  %7.2f%%", percent_of(part, whole));
	else
		out_padded(out, "-", SHARE_WIDTH);
}

/* What was not seen is not zero, so the share is then a range. */
static void print_findings(struct out *out, struct findings findings, uint64_t samples, bool applies)
{
	char range[sizeof "18446744073709551615-18446744073709551615%"];
	if (!findings.unsure) {
		print_share(out, findings.seen, samples, applies);
		return;
	}
	snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64 "%%", 100 * findings.seen / samples,
		 howmany(100 * (findings.seen + findings.unsure), samples));
	out_padded(out, range, SHARE_WIDTH);
}

static void print_label(struct out *out, const struct columns *columns, uint32_t column, const char *text)
{
	out_text(out, "  ");
	out_padded(out, text, column + 1 < columns->count ? -columns->widths[column] : 0);
}

static void print_row(struct out *out, const struct simd_row *row, uint64_t total_period, const struct columns *columns)
{
	const struct simd_counts *counts = &row->counts;
	bool examined = counts->unexamined < counts->samples;
	print_share(out, counts->period, total_period, true);
	out_unsigned(out, counts->samples, SHARE_WIDTH);
	print_share(out, counts->masked, counts->samples, examined);
	print_share(out, counts->active_lanes, counts->lanes, counts->masked);
	print_share(out, counts->floats, counts->samples, examined);
	print_findings(out, counts->denormals, counts->samples, counts->floats);
	print_findings(out, counts->not_a_numbers, counts->samples, counts->floats);
	for (uint32_t i = 0; i < columns->count; i++)
		print_label(out, columns, i, row->labels[columns->keys[i]]);
	out_char(out, '\n');
}

static void print_heading(struct out *out, const struct event *event, uint64_t samples, const struct columns *columns)
{
	out_printf(out, "# Samples: %" PRIu64 " of event '", samples);
	out_name(out, event->name, 0);
	out_text(out, "'\n#\n# Overhead   Samples    Masked  Mask use     Float  Denormal       NaN");
	for (uint32_t i = 0; i < columns->count; i++)
		print_label(out, columns, i, keys[columns->keys[i]].title);
	out_text(out, "\n# ........  ........  ........  ........  ........  ........  ........");
	for (uint32_t i = 0; i < columns->count; i++) {
		out_text(out, "  ");
		out_repeat(out, '.', columns->widths[i]);
	}
	out_text(out, "\n#\n");
}

/* Gives whether some share is a range. */
static bool print_table(struct out *out, const struct simd_row *rows, size_t count, struct columns columns,
			const struct report_style *style)
{
	uint64_t period = 0, samples = 0;
	bool unsure = false;
	for (uint32_t i = 0; i < columns.count; i++)
		columns.widths[i] = (int32_t)strlen(keys[columns.keys[i]].title);
	for (const struct simd_row *row = rows; row < rows + count; row++) {
		period += row->counts.period;
		samples += row->counts.samples;
		for (uint32_t i = 0; i + 1 < columns.count; i++)
			columns.widths[i] = MAX(columns.widths[i], (int32_t)strlen(row->labels[columns.keys[i]]));
	}
	if (!style->quiet)
		print_heading(out, rows->event, samples, &columns);
	for (size_t i = 0; i < count && percent_of(rows[i].counts.period, period) >= style->least_percent; i++) {
		print_row(out, &rows[i], period, &columns);
		unsure |= rows[i].counts.denormals.unsure || rows[i].counts.not_a_numbers.unsure;
	}
	out_char(out, '\n');
	return unsure;
}

enum sift_status print_simd_report(struct out *out, const struct recording *recording, struct session *session,
				   const char *sort, const struct report_style *style, struct sift_error *err)
{
	struct columns columns = { 0 };
	TRY(add_columns(&columns, !sort || *sort == '+' ? "dso,sym" : "", err));
	TRY(add_columns(&columns, sort ?: "", err));
	AUTO(simd_profile_free) struct simd_profile profile = { 0 };
	TRY(analyse_simd(recording, session, columns.used, &profile, err));
	const struct simd_row *rows = profile.rows.items;
	bool unsure = false;
	for (size_t first = 0, end = 0; first < profile.rows.count; first = end) {
		while (end < profile.rows.count && rows[end].event == rows[first].event)
			end++;
		unsure |= print_table(out, rows + first, end - first, columns, style);
	}
	if (unsure)
		notes_add(recording->notes, NOTE_WARNING,
			  "--simd: a range runs from what was seen to what may be, as an operand in memory or "
			  "overwritten by the result is not in the sample");
	if (!profile.rows.count)
		notes_add(recording->notes, NOTE_WARNING, "%s: no sample with vector registers was selected",
			  recording->path);
	return SIFT_OK;
}
