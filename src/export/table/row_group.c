#include "export/table/row_group.h"

/* Bounds our memory, however deep the stacks are. */
enum { MOST_WORDS = (32 << 20) / sizeof(uint64_t) };

bool row_group_add_sparse(struct row_group *group, struct typed_column column)
{
	return vec_append(&group->sparse, (struct sparse_column){ column });
}

/* Of the last row that waits. */
static bool deal_sparse_cells(struct row_group *group, const uint64_t *row)
{
	uint64_t list = row[(row[ROW_SIZE] >> 32) - 1];
	uint32_t index = (uint32_t)group->starts.count - 1;
	for (const uint64_t *pair = items_of(row, list), *end = pair + (uint32_t)list; pair < end; pair += 2)
		if (!vec_append(&group->sparse.items[pair[0]].cells, (struct sparse_cell){ pair[1], index }))
			return false;
	return true;
}

/* Takes rows from the start of `words` while they fit, and says how many words that was. False without memory. */
static bool take_fitting(struct row_group *group, const uint64_t *words, size_t count, size_t *taken)
{
	size_t at = 0, start = group->words.count;
	for (; at < count && group->starts.count < group->most_rows; at += (uint32_t)words[at + ROW_SIZE]) {
		const uint64_t *row = words + at;
		if (group->starts.count && start + at + (uint32_t)row[ROW_SIZE] > MOST_WORDS)
			break;
		group->present |= row[ROW_PRESENT];
		if (!vec_append(&group->starts, (uint32_t)(start + at)) ||
		    (row[ROW_PRESENT] & BIT(SPARSE_PAIRS) && !deal_sparse_cells(group, row)))
			return false;
	}
	if (!vec_reserve(&group->words, start + at))
		return false;
	memcpy(group->words.items + start, words, at * sizeof *words);
	group->words.count += at;
	*taken = at;
	return true;
}

enum sift_status row_group_take(void *context, const struct out *packed, struct sift_error *err)
{
	TRY_ALLOC(!packed->failure, err);
	const uint64_t *words = (const uint64_t *)packed->data;
	for (size_t left = packed->size / sizeof *words, taken; left; left -= taken, words += taken) {
		TRY_ALLOC(take_fitting(context, words, left, &taken), err);
		if (taken < left)
			TRY(row_group_flush(context, err));
	}
	return SIFT_OK;
}

enum sift_status row_group_flush(struct row_group *group, struct sift_error *err)
{
	if (!group->starts.count)
		return SIFT_OK;
	TRY(group->write(group->format, err));
	group->rows_written += group->starts.count;
	group->words.count = group->starts.count = group->present = 0;
	vec_each(sparse, &group->sparse)
		vec_free(&sparse->cells);
	return SIFT_OK;
}

void row_group_free(struct row_group *group)
{
	vec_free(&group->words);
	vec_free(&group->starts);
	vec_each(sparse, &group->sparse)
		vec_free(&sparse->cells);
	vec_free(&group->sparse);
}
