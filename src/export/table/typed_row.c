#include "export/table/typed_row.h"

#include <errno.h>

uint64_t *row_set_lists(struct typed_row *row, uint32_t first_column, uint32_t columns, uint32_t count)
{
	size_t start = row->items.count;
	if (!vec_reserve(&row->items, start + (size_t)columns * count + 1))
		return NULL;
	for (uint32_t i = 0; i < columns; i++, row->items.count += count)
		row_set(row, first_column + i, (uint64_t)row->items.count << 32 | count);
	return row->items.items + start;
}

bool row_set_sparse(struct typed_row *row, uint32_t index, uint64_t value)
{
	return vec_append(&row->sparse, index) && vec_append(&row->sparse, value);
}

uint64_t *row_set_sparse_list(struct typed_row *row, uint32_t index, uint32_t count)
{
	uint64_t *items = row_set_lists(row, SPARSE_PAIRS, 1, count);
	return items && row_set_sparse(row, index, row->cells[SPARSE_PAIRS]) ? items : NULL;
}

static void list_sparse_pairs(struct typed_row *row, struct out *packed)
{
	uint64_t *pairs = row_set_lists(row, SPARSE_PAIRS, 1, (uint32_t)row->sparse.count);
	if (pairs)
		memcpy(pairs, row->sparse.items, row->sparse.count * sizeof *pairs);
	else
		packed->failure = ENOMEM;
	row->sparse.count = 0;
}

void row_pack(struct typed_row *row, struct out *packed)
{
	if (row->sparse.count)
		list_sparse_pairs(row, packed);
	uint64_t head[ROW_CELLS + COUNT_OF(row->cells)];
	size_t count = ROW_CELLS;
	for (uint64_t left = row->present; left; left &= left - 1)
		head[count++] = row->cells[__builtin_ctzll(left)];
	head[ROW_SIZE] = (uint64_t)count << 32 | (count + row->items.count);
	head[ROW_PRESENT] = row->present;
	out_bytes(packed, head, count * sizeof *head);
	out_bytes(packed, row->items.items, row->items.count * sizeof *head);
	row->present = row->items.count = 0;
}

void typed_row_free(struct typed_row *row)
{
	vec_free(&row->items);
	vec_free(&row->sparse);
}
