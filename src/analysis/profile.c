#include "analysis/profile.h"

#include "analysis/histogram.h"
#include "analysis/stacks.h"

static bool merge_ring(struct profile *profile, struct counter *counter, struct row *first)
{
	const struct layout *layout = &profile->layout;
	uint32_t keys[MAX_KEY_WORDS];
	memcpy(keys, first->keys, layout->key_words * sizeof *keys);
	if (!key_reader_settle(&counter->reader, keys))
		return false;
	uint32_t ring = row_table_ring(&profile->table, keys, layout->key_words);
	if (ring == NO_RING)
		return false;
	struct row *row = first;
	do {
		struct row *next = row->sibling;
		row_table_adopt(&profile->table, layout, ring, row);
		row = next;
	} while (row != first);
	return true;
}

static bool merge_rows(struct profile *profile)
{
	struct counter *first = profile->counters.items;
	if (!first->reader.waiting.count) {
		profile->table = first->table;
		first->table = (struct row_table){ 0 };
	}
	vec_each(counter, &profile->counters) {
		vec_each(ring, &counter->table.rings)
			if (!merge_ring(profile, counter, *ring))
				return false;
		row_table_free_index(&counter->table);
	}
	return true;
}

static enum sift_status build(struct profile *profile, struct session *session, struct sift_error *err)
{
	const struct profile_options *options = &profile->options;
	TRY(layout_make(&profile->layout, &options->layout, &options->keys, err));
	if (options->call_trees || options->layout.children) {
		profile->stacks = calloc(1, sizeof *profile->stacks);
		TRY_ALLOC(profile->stacks, err);
	}
	TRY_ALLOC(vec_extend_to(&profile->counters, session_jobs(session)), err);
	vec_each(counter, &profile->counters)
		TRY(counter_init(counter, profile, err));

	struct consumer consumer = { profile->counters.items, sizeof(struct counter), .sample = counter_count };
	TRY(session_run(session, &consumer, err));
	profile->lost_samples = session_tally(session)->lost_samples;
	TRY_ALLOC(merge_rows(profile), err);
	if (profile->stacks)
		TRY(stacks_derive(profile, err));
	return histograms_make(profile, session_jobs(session), err);
}

enum sift_status profile_build(struct session *session, const struct profile_options *options, struct profile **built,
			       struct sift_error *err)
{
	struct profile *profile = malloc(sizeof *profile);
	TRY_ALLOC(profile, err);
	*profile = (struct profile){ .options = *options, .labels = LABELS_EMPTY };
	enum sift_status status = build(profile, session, err);
	if (status == SIFT_OK)
		*built = profile;
	else
		profile_free(profile);
	return status;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_each(histogram, &profile->histograms)
		histogram_free(histogram);
	vec_free(&profile->histograms);
	vec_each(counter, &profile->counters)
		counter_free(counter);
	vec_free(&profile->counters);
	stacks_free(profile->stacks);
	row_table_free(&profile->table);
	labels_free(&profile->labels);
	free(profile);
}

void print_key_value(struct out *out, const struct profile *profile, const struct row *row, const struct column *column)
{
	struct key_value value = row_value(profile, row, column);
	if (value.label)
		out_bytes(out, value.label->text, value.label->size);
	if (column->key->print)
		column->key->print(out, &value, &profile->options.keys);
	else if (column->key->number)
		out_unsigned(out, value.number, 0);
}
