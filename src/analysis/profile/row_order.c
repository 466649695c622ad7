#include "analysis/profile/row_order.h"

#include "analysis/profile/callers.h"
#include "base/pages.h"
#include "base/parallel_sort.h"
#include "fields/key_parts.h"

struct ordering {
	const struct profile *profile;
	const struct histogram *histogram;
	uint32_t jobs;
	uint32_t first_column; /* those before it are known to be equal */
};

static int compare_sums(const struct ordering *ordering, const struct row *a, const struct row *b, uint32_t slot)
{
	const struct member *members = ordering->histogram->members.items;
	size_t count = ordering->histogram->members.count, lead = ordering->profile->options.group_sort_member;
	int order = lead && lead < count
			    ? COMPARE(row_count(b, members + lead, slot), row_count(a, members + lead, slot))
			    : 0;
	for (size_t i = 0; !order && i < count; i++)
		order = COMPARE(row_count(b, members + i, slot), row_count(a, members + i, slot));
	return order;
}

/* Of a caller and its only callee, the one that a call tree reaches first comes first. */
static int compare_depths(const struct ordering *ordering, const struct row *a, const struct row *b)
{
	const struct profile *profile = ordering->profile;
	uint32_t event = ordering->histogram->members.items[0].event->index;
	int order = COMPARE(row_calls_of(profile, row_of_event(a, event)).depth,
			    row_calls_of(profile, row_of_event(b, event)).depth);
	return profile->options.callers_first ? -order : order;
}

static int compare_keys(const struct profile *profile, const struct row *a, const struct row *b,
			const struct column *column)
{
	if (key_words(column->key) == 1 && a->keys[column->place] == b->keys[column->place])
		return 0;
	struct key_value left = row_value(profile, a, column), right = row_value(profile, b, column);
	if (left.label == right.label && left.number == right.number)
		return memcmp(a->keys + column->place, b->keys + column->place,
			      key_words(column->key) * sizeof *a->keys);
	if (left.label == right.label)
		return COMPARE(left.number, right.number);
	if (column->key->flags & KEY_TRACED)
		return trace_labels_compare(left.label, right.label);
	int order = 0;
	if (column->key->flags & KEY_SYMBOL) {
		order = COMPARE(!left.label->symbol, !right.label->symbol);
		if (!order)
			order = left.label->symbol ? labels_compare(left.label, right.label, MODE_MARK_WIDTH)
						   : COMPARE(left.number, right.number);
	}
	return order ? order : labels_compare(left.label, right.label, 0);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct layout *layout = &ordering->profile->layout;
	const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
	int order = 0;
	for (uint32_t i = ordering->first_column; !order && i < layout->count; i++) {
		const struct column *column = &layout->columns[i];
		if (column->key) {
			order = compare_keys(ordering->profile, a, b, column);
		} else if (column->measure->kind != MEASURE_CHILDREN) {
			order = compare_sums(ordering, a, b, column->place);
		} else if (layout->children_slot) {
			order = compare_sums(ordering, a, b, column->place);
			order = order ? order : compare_depths(ordering, a, b);
		}
	}
	return order;
}

struct ranked {
	uint64_t rank;
	const struct row *row;
};

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* A stable radix sort over the bits that vary. It leaves the result in *items. */
static void sort_by_rank(struct ranked **items, struct ranked **spare, size_t count)
{
	uint64_t varying = 0;
	for (size_t i = 0; i < count; i++)
		varying |= (*items)[i].rank ^ (*items)[0].rank;
	while (varying) {
		uint32_t shift = (uint32_t)__builtin_ctzll(varying);
		struct ranked *from = *items, *to = *spare;
		size_t starts[DIGITS + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			starts[(from[i].rank >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[(from[i].rank >> shift) % DIGITS]++] = from[i];
		*items = to;
		*spare = from;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
}

static bool same_sums(const struct layout *layout, uint32_t columns, const struct row *a, const struct row *b)
{
	for (uint32_t i = 0; i < columns; i++)
		if (a->counts[layout->columns[i].place] != b->counts[layout->columns[i].place])
			return false;
	return true;
}

static void order_ties(struct ordering *ordering, struct histogram *histogram)
{
	const struct row **rows = histogram->rows.items;
	for (size_t start = 0, end = 1; start < histogram->rows.count; start = end++) {
		while (end < histogram->rows.count &&
		       same_sums(&ordering->profile->layout, ordering->first_column, rows[start], rows[end]))
			end++;
		parallel_sort(ordering->jobs, rows + start, end - start, sizeof *rows, compare_rows, ordering);
	}
}

/* Of a single event, by its first `leading` columns, and by first appearance if `ties_stay`. */
static bool order_by_sums(const struct layout *layout, struct histogram *histogram, uint32_t leading, bool ties_stay)
{
	size_t count = histogram->rows.count;
	AUTO_FREE struct ranked *items = calloc_scattered(count, sizeof *items);
	AUTO_FREE struct ranked *spare = calloc_scattered(count, sizeof *spare);
	if (!items || !spare)
		return false;
	for (size_t i = 0; i < count; i++)
		items[i] = (struct ranked){ ties_stay ? histogram->rows.items[i]->first : 0, histogram->rows.items[i] };
	sort_by_rank(&items, &spare, count);
	while (leading--) {
		for (size_t i = 0; i < count; i++)
			items[i].rank = ~items[i].row->counts[layout->columns[leading].place];
		sort_by_rank(&items, &spare, count);
	}
	for (size_t i = 0; i < count; i++)
		histogram->rows.items[i] = items[i].row;
	return true;
}

/* The row of `level` that holds `leaf`, to which the leaf's counts are added. NULL when memory runs out. */
static const struct row *add_to_upper_row(const struct layout *layout, struct histogram *histogram,
					  const struct row *leaf, uint32_t level)
{
	uint32_t keys[MAX_KEY_WORDS + 1] = { 0 };
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && column->level <= level)
			memcpy(keys + column->place, leaf->keys + column->place, key_words(column->key) * sizeof *keys);
	/* An unset number looks like zero, so the level is a key too. */
	keys[layout->key_words] = level;
	struct row *upper = NULL;
	vec_each(member, &histogram->members) {
		const struct row *part = row_of_event(leaf, member->event->index);
		upper = row_table_row(&histogram->upper_rows, keys, member->event->index);
		if (!upper)
			return NULL;
		if (part)
			row_add(upper, part, layout);
	}
	return upper;
}

/* A line is a leaf row after the rows above it. */
static int compare_lines(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct row *const *a = left, *const *b = right;
	for (uint32_t level = 0; level < ordering->profile->layout.levels; level++)
		if (a[level] != b[level])
			return compare_rows(a + level, b + level, context);
	return 0;
}

static bool order_hierarchy(struct ordering *ordering, struct histogram *histogram)
{
	const struct layout *layout = &ordering->profile->layout;
	size_t leaves = histogram->rows.count, levels = layout->levels;
	AUTO_FREE const struct row **lines = reallocarray(NULL, leaves, levels * sizeof *lines);
	if (!lines)
		return false;
	histogram->upper_rows = (struct row_table){ layout, layout->key_words + 1 };
	const struct row **line = lines;
	vec_each(leaf, &histogram->rows) {
		for (uint32_t level = 0; level < levels; level++)
			if (!(*line++ =
				      level + 1 == levels ? *leaf : add_to_upper_row(layout, histogram, *leaf, level)))
				return false;
	}
	parallel_sort(ordering->jobs, lines, leaves, levels * sizeof *lines, compare_lines, ordering);
	histogram->rows.count = 0;
	for (line = lines; line < lines + leaves * levels; line += levels)
		for (size_t level = 0; level < levels; level++)
			if ((line == lines || line[level] != (line - levels)[level]) &&
			    !(vec_append(&histogram->rows, line[level]) &&
			      vec_append(&histogram->levels, (uint8_t)level)))
				return false;
	return true;
}

/* Depth in the call tree breaks ties of Children before the next column does. */
static bool orders_by_sum(const struct profile *profile, const struct column *column, bool large)
{
	if (!column->measure || column->measure->kind != MEASURE_CHILDREN)
		return column->measure;
	return profile->layout.children_slot && (large || !profile->options.call_trees);
}

bool order_rows(const struct profile *profile, struct histogram *histogram, uint32_t jobs)
{
	const struct layout *layout = &profile->layout;
	struct ordering ordering = { profile, histogram, jobs };
	if (!histogram->rows.count)
		return true;
	if (profile->options.layout.hierarchy)
		return order_hierarchy(&ordering, histogram);
	if (histogram->members.count > 1) {
		parallel_sort(jobs, histogram->rows.items, histogram->rows.count, sizeof(struct row *), compare_rows,
			      &ordering);
		return true;
	}
	bool large = histogram->rows.count > LARGE_HISTOGRAM;
	uint32_t leading = 0;
	while (leading < layout->count && orders_by_sum(profile, &layout->columns[leading], large))
		leading++;
	large &= leading > 0;
	if (!order_by_sums(layout, histogram, leading, large))
		return false;
	ordering.first_column = leading;
	if (!large)
		order_ties(&ordering, histogram);
	return true;
}
