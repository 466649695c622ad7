#include "text/report/report.h"

#include <inttypes.h>

#include "base/ordered_text.h"
#include "text/event_group.h"
#include "text/report/chains.h"
#include "text/report/percent.h"
#include "text/report/table.h"

/* A run's text stays in the cache. The first rows have the largest trees, so with trees a run is short. */
enum { BYTES_PER_RUN = 256 * 1024, ROWS_WITH_TREES_PER_RUN = 16, PREFETCH_DISTANCE = 8 };

struct scribe {
	struct arena trees;
	char cache_line_gap[CACHE_LINE];
};

struct writer {
	struct text_table table;
	size_t rows_per_run;
	struct scribe *scribes;
};

void print_group_name(struct out *out, const struct profile *profile, const struct histogram *histogram)
{
	for (size_t i = 0; i < histogram->members.count; i++)
		print_event_among(out, histogram->members.items[i].event, i, histogram->members.count,
				  profile->options.grouping == GROUP_AS_RECORDED);
}

void print_lost_samples(struct out *out, uint64_t count)
{
	out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", count);
}

void print_samples_of(struct out *out, uint64_t samples, bool several_events)
{
	const char *unit = " KMG";
	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	out_printf(out, "Samples: %" PRIu64 "%c of event%s '", samples, *unit, several_events ? "s" : "");
}

void print_sample_count(struct out *out, const struct profile *profile, const struct histogram *histogram)
{
	print_samples_of(out, histogram_total(histogram).samples,
			 histogram->members.count > 1 || histogram->members.items[0].event->group_size > 1);
	print_group_name(out, profile, histogram);
	out_char(out, '\'');
}

static void print_totals(struct out *out, const struct profile *profile, const struct histogram *histogram,
			 const char *times)
{
	struct event_total total = histogram_total(histogram);
	out_text(out, "# ");
	print_sample_count(out, profile, histogram);
	if (times)
		out_printf(out, " (time slices: %s)", times);
	bool of_memory = profile->options.layout.mode == PROFILE_MEMORY;
	out_printf(out, "\n# %s: %" PRIu64 "\n", of_memory ? "Total weight " : "Event count (approx.)", total.period);
	if (of_memory && *profile->layout.sort)
		out_printf(out, "# Sort order   : %s\n", profile->layout.sort);
	out_text(out, "#\n");
}

bool is_row_shown(const struct text_table *table, size_t index)
{
	const struct member *leader = table->histogram->members.items;
	double least = table->style->least_percent;
	return least == 0 || percent_of(row_full_period(table->profile, table->histogram->rows.items[index], leader),
					leader->total.period) >= least;
}

static bool has_shown_part(const struct text_table *table, size_t index)
{
	const uint8_t *levels = table->histogram->levels.items;
	for (size_t part = index + 1; part < table->histogram->rows.count && levels[part] > levels[index]; part++)
		if (is_row_shown(table, part))
			return true;
	return false;
}

static void print_entry(struct out *out, struct scribe *scribe, const struct text_table *table, size_t index)
{
	const struct histogram *histogram = table->histogram;
	const struct row *row = histogram->rows.items[index];
	uint32_t level = histogram->levels.count ? histogram->levels.items[index] : 0;
	print_table_row(out, table, row, level);
	if (level + 1 < table->profile->layout.levels) {
		if (!has_shown_part(table, index))
			print_no_entry(out, table, level + 1);
	} else if (table->profile->options.call_trees) {
		print_chains(out, table->profile, table->style, histogram->members.items, row, &scribe->trees);
	}
}

static void write_run(void *context, size_t run, uint32_t worker, struct out *text)
{
	struct writer *writer = context;
	struct scribe *scribe = &writer->scribes[worker];
	const struct row **rows = writer->table.histogram->rows.items;
	size_t count = writer->table.histogram->rows.count;
	for (size_t i = run * writer->rows_per_run; i < MIN(count, (run + 1) * writer->rows_per_run); i++) {
		/* Sorted rows lie all over memory. */
		if (i + 2 * (size_t)PREFETCH_DISTANCE < count) {
			const struct row *later = rows[i + 2 * (size_t)PREFETCH_DISTANCE];
			const uint32_t *keys = rows[i + PREFETCH_DISTANCE]->keys;
			__builtin_prefetch(later);
			__builtin_prefetch(later->counts + SLOT_PERIOD);
			__builtin_prefetch(keys);
			__builtin_prefetch(keys + writer->table.profile->layout.key_words);
		}
		if (is_row_shown(&writer->table, i))
			print_entry(text, scribe, &writer->table, i);
	}
}

static void print_histogram(struct out *out, const struct profile *profile, const struct histogram *histogram,
			    const struct report_style *style, struct scribe *scribes)
{
	struct writer writer = { .scribes = scribes };
	text_table_init(&writer.table, profile, histogram, style);
	size_t width = 1;
	for (uint32_t i = 0; i < writer.table.count; i++)
		width += writer.table.columns[i].width;
	writer.rows_per_run = profile->options.call_trees ? ROWS_WITH_TREES_PER_RUN : BYTES_PER_RUN / width + 1;
	if (!style->quiet) {
		print_totals(out, profile, histogram, style->times);
		print_table_header(out, &writer.table);
	}
	write_in_order(out, style->jobs, howmany(histogram->rows.count, writer.rows_per_run), write_run, &writer);
	out_text(out, "\n\n");
}

static void print_only(struct out *out, const struct profile *profile, const char *key, const char *name)
{
	if (!name || !layout_find_key(&profile->layout, key))
		return;
	out_printf(out, "# %s: ", key);
	out_name(out, name, 0);
	out_char(out, '\n');
}

enum sift_status print_report(struct out *out, const struct profile *profile, const struct report_style *style,
			      struct sift_error *err)
{
	AUTO_FREE struct scribe *scribes = calloc(style->jobs, sizeof *scribes);
	TRY_ALLOC(scribes, err);
	if (!style->quiet) {
		print_only(out, profile, "comm", style->only_command);
		print_only(out, profile, "dso", style->only_object);
		print_only(out, profile, "symbol", style->only_symbol);
		print_lost_samples(out, profile->lost_samples);
	}
	vec_each(histogram, &profile->histograms)
		print_histogram(out, profile, histogram, style, scribes);
	for (uint32_t i = 0; i < style->jobs; i++)
		arena_free(&scribes[i].trees);
	return out_flush(out, err);
}
