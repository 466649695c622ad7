#include "analysis/profile/selection.h"

#include "analysis/profile/row_order.h"
#include "fields/key_parts.h"

/* A bit for each column. */
static uint64_t searched_columns(const struct layout *layout)
{
	uint64_t owners = 0, others = 0;
	for (uint32_t i = 0; i < layout->count; i++) {
		const struct sort_key *key = layout->columns[i].key;
		if (!key || !key->describe || same_text(key->name, "ipc_null"))
			continue;
		if (key->subject == SUBJECT_TASK || key->describe == describe_object)
			owners |= BIT(i);
		else
			others |= BIT(i);
	}
	return others ? others : owners;
}

static bool has_text(const struct profile *profile, const struct row *row, uint64_t columns, const char *text)
{
	for (; columns; columns &= columns - 1) {
		const struct column *column = &profile->layout.columns[__builtin_ctzll(columns)];
		const struct label *label = row_value(profile, row, column).label;
		size_t mark = column->key->flags & KEY_SYMBOL ? MODE_MARK_WIDTH : 0;
		if (label->size > mark && strstr(label->text + mark, text))
			return true;
	}
	return false;
}

static bool has_labels(const struct profile *profile, const struct row *row, const struct selection *selection)
{
	for (size_t i = 0; i < selection->match_count; i++)
		if (row_value(profile, row, selection->matches[i].column).label != selection->matches[i].label)
			return false;
	return true;
}

static void total_rows(const struct layout *layout, struct histogram *histogram)
{
	vec_each(member, &histogram->members) {
		member->total = (struct event_total){ 0 };
		member->latency = 0;
		vec_each(row, &histogram->rows) {
			member->total.samples += row_count(*row, member, SLOT_SAMPLES);
			add_periods(layout, member, *row);
		}
	}
}

bool histogram_select(const struct profile *profile, const struct histogram *whole, const struct selection *selection,
		      struct histogram *part)
{
	memcpy(part->extents, whole->extents, sizeof part->extents);
	vec_each(member, &whole->members)
		if (!vec_append(&part->members, *member))
			return false;

	uint64_t searched = searched_columns(&profile->layout);
	for (size_t i = 0; i < whole->rows.count; i++) {
		const struct row *row = whole->rows.items[i];
		bool leaf = !whole->levels.count || whole->levels.items[i] + 1u == profile->layout.levels;
		if (leaf && has_labels(profile, row, selection) &&
		    (!selection->text || has_text(profile, row, searched, selection->text)) &&
		    !vec_append(&part->rows, row))
			return false;
	}
	if (selection->relative)
		total_rows(&profile->layout, part);
	/* The upper rows of a hierarchy have new sums, and so a new order. */
	return !whole->levels.count || order_rows(profile, part, profile->jobs);
}
