#include "analysis/profile/histogram.h"

#include "analysis/profile/row_order.h"
#include "base/parallel.h"
#include "fields/key_parts.h"

enum { LEADERS_AHEAD = 8 };

/* Where the rows of an event go. */
struct seat {
	uint32_t histogram, member;
};

static const struct event *leader_of(const struct profile *profile, const struct profile_event *event)
{
	switch (profile->options.grouping) {
	case GROUP_ALL:
		return profile->events.items[0].event;
	case GROUP_AS_RECORDED:
		return event->event->leader;
	case GROUP_INPUTS:
		return event->peer;
	default:
		return event->event;
	}
}

static bool seat_events(struct profile *profile, struct seat *seats)
{
	AUTO_FREE uint32_t *numbers = calloc(profile->events.count + 1, sizeof *numbers); /* by leader, from 1 */
	if (!numbers)
		return false;
	vec_each(event, &profile->events) {
		uint32_t *number = &numbers[leader_of(profile, event)->index];
		if (!event->counts.all.samples && (!profile->options.watch || event_is_dummy(event->event)))
			continue;
		if (!*number && !vec_append(&profile->histograms, (struct histogram){ 0 }))
			return false;
		*number = *number ? *number : (uint32_t)profile->histograms.count;
		struct histogram *histogram = &profile->histograms.items[*number - 1];
		seats[event->event->index] = (struct seat){ *number - 1, (uint32_t)histogram->members.count };
		/* The period is left to the rows where the totals are relative. */
		struct event_total total = profile->options.relative
						   ? (struct event_total){ event->counts.kept_samples }
						   : event->counts.all;
		uint64_t latency = profile->options.relative ? 0 : event->counts.latency;
		if (!vec_append(&histogram->members, (struct member){ event->event, total, event->input, latency }))
			return false;
	}
	return true;
}

static bool lacks_symbol(const struct profile *profile, const struct row *row, enum key_subject subject)
{
	const struct layout *layout = &profile->layout;
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && column->key->subject == subject && (column->key->flags & KEY_SYMBOL))
			return !row_value(profile, row, column).label->symbol;
	return false;
}

static uint32_t label_extent(const struct profile *profile, const struct row *row, const struct column *column)
{
	enum { UNKNOWN_OBJECT_EXTENT = 16 };
	const struct label *label = row_value(profile, row, column).label;
	if (column->key->flags & KEY_SYMBOL)
		return label->size - inlined_mark_size(label) + (label->symbol ? 0 : ADDRESS_WIDTH);
	/* A table has no column for a field that its event lacks. */
	if (column->key->flags & KEY_TRACED)
		return label_has_field(label) ? MAX(label->size, 1) : 0;
	if (column->key->describe != describe_object)
		return label->size;
	/* perf leaves room for an address where there is no symbol, and at the end of a branch no more than that. */
	enum key_subject subject = column->key->subject;
	if (label->object && (subject == SUBJECT_DATA || !lacks_symbol(profile, row, subject)))
		return label->size;
	return MAX(subject == SUBJECT_CODE ? label->size : 0, (uint32_t)UNKNOWN_OBJECT_EXTENT);
}

/* perf sizes the columns of tasks by the last name of each row's first thread, and cuts longer names. */
static uint32_t task_extent(const struct layout *layout, const struct row *row)
{
	const struct task *task = (const struct task *)(uintptr_t)row->counts[layout->task_slot];
	return (uint32_t)name_width(task->thread->last_name);
}

/* Peers share their labels. */
static void measure_labels(const struct profile *profile, const struct row *leader, uint32_t *extents)
{
	for (uint32_t i = 0; i < profile->layout.count; i++) {
		const struct column *column = &profile->layout.columns[i];
		extents[i] = column->key && (column->key->flags & KEY_FITS) ? label_extent(profile, leader, column) : 0;
	}
}

static void stretch_by_counts(const struct layout *layout, struct histogram *histogram, const struct row *row)
{
	for (uint32_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[i];
		uint32_t *extent = &histogram->extents[i];
		if (column->key && !(column->key->flags & KEY_FITS) && column->key->subject == SUBJECT_TASK)
			*extent = MAX(*extent, task_extent(layout, row) +
						       (column->key->flags & KEY_LAST_NAME ? TASK_ID_WIDTH + 1 : 0));
		else if (column->measure && column->measure->part)
			for (uint32_t part = 0; part < BREAKDOWN_PARTS; part++)
				*extent |= (uint32_t)(row->counts[column->place + part] != 0) << part;
	}
}

static bool has_wanted_symbol(const struct profile *profile, const struct row *row)
{
	const char *part = profile->options.symbol_part;
	const struct column *column = part ? layout_find_key(&profile->layout, "symbol") : NULL;
	return !column || strstr(row_value(profile, row, column).label->text + MODE_MARK_WIDTH, part);
}

static bool stands_for_ring(const struct row *row, const struct histogram *histogram, struct seat seat)
{
	for (uint32_t earlier = 0; earlier < seat.member; earlier++)
		if (row_of_event(row, histogram->members.items[earlier].event->index))
			return false;
	return true;
}

static bool deal_peers(struct profile *profile, const struct seat *seats, const struct row *leader)
{
	const struct layout *layout = &profile->layout;
	uint32_t extents[MAX_COLUMNS];
	measure_labels(profile, leader, extents);
	const struct row *row = leader;
	do {
		struct seat seat = seats[row->event];
		struct histogram *histogram = &profile->histograms.items[seat.histogram];
		if (profile->options.relative)
			add_periods(layout, &histogram->members.items[seat.member], row);
		for (uint32_t i = 0; i < layout->count; i++)
			histogram->extents[i] = MAX(histogram->extents[i], extents[i]);
		if (layout->task_slot != NO_SLOT || has_own_measures(layout))
			stretch_by_counts(layout, histogram, row);
		if (stands_for_ring(row, histogram, seat) && !vec_append(&histogram->rows, row))
			return false;
		row = row->peer;
	} while (row != leader);
	return true;
}

static bool order_histogram(void *context, size_t index, uint32_t worker)
{
	struct profile *profile = context;
	/* Only the first thread starts more. */
	return order_rows(profile, &profile->histograms.items[index], worker ? 1 : profile->jobs);
}

enum sift_status histograms_make(struct profile *profile, struct sift_error *err)
{
	AUTO_FREE struct seat *seats = calloc(profile->events.count + 1, sizeof *seats);
	TRY_ALLOC(seats && seat_events(profile, seats), err);
	struct row *const *leaders = profile->table.leaders.items;
	for (size_t i = 0, count = profile->table.leaders.count; i < count; i++) {
		if (i + 2 * (size_t)LEADERS_AHEAD < count) {
			__builtin_prefetch(leaders[i + 2 * (size_t)LEADERS_AHEAD]);
			__builtin_prefetch(leaders[i + LEADERS_AHEAD]->peer);
			__builtin_prefetch(leaders[i + LEADERS_AHEAD]->keys);
		}
		TRY_ALLOC(!has_wanted_symbol(profile, leaders[i]) || deal_peers(profile, seats, leaders[i]), err);
	}
	TRY_ALLOC(parallel_for(profile->jobs, profile->histograms.count, order_histogram, profile), err);
	return SIFT_OK;
}

void histogram_free(struct histogram *histogram)
{
	vec_free(&histogram->members);
	vec_free(&histogram->rows);
	vec_free(&histogram->levels);
	row_table_free(&histogram->upper_rows);
}
