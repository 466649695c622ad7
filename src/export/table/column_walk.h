/* Reads one column of the rows that wait. It is all in line, so that a format's callbacks are too. */
#pragma once

#include "export/table/row_group.h"

#define WALK_INLINE static inline __attribute__((always_inline))

/* Each row comes once, in order. */
struct cell_visitor {
	void (*nulls)(void *context, size_t rows);
	void (*value)(void *context, uint64_t value);
	void (*list)(void *context, const uint64_t *items, uint32_t count);
};

WALK_INLINE void prefetch_list(const uint64_t *items, uint32_t count)
{
	enum { ITEMS_PER_LINE = 8, MOST_ITEMS = 64 };
	for (uint32_t i = 0; i < MIN(count, MOST_ITEMS) + ITEMS_PER_LINE; i += ITEMS_PER_LINE)
		__builtin_prefetch(items + i);
}

WALK_INLINE void walk_dense_column(const struct row_group *group, uint32_t column, struct cell_visitor visit,
				   void *context)
{
	enum { ROWS_AHEAD = 16 };
	const uint64_t *words = group->words.items;
	const uint32_t *starts = group->starts.items;
	size_t count = group->starts.count;
	bool is_list = group->columns[column].flags & TYPED_LIST;
	uint64_t before = 0;
	uint32_t place = ROW_CELLS;
	for (size_t i = 0; i < count; i++) {
		const uint64_t *row = words + starts[i], *ahead = words + starts[MIN(i + ROWS_AHEAD, count - 1)];
		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + place);
		if (!(row[ROW_PRESENT] & BIT(column))) {
			visit.nulls(context, 1);
			continue;
		}
		if (before != (row[ROW_PRESENT] & (BIT(column) - 1))) {
			before = row[ROW_PRESENT] & (BIT(column) - 1);
			place = ROW_CELLS + count_bits(before);
		}
		uint64_t cell = row[place];
		if (is_list) {
			const uint64_t *soon = words + starts[MIN(i + ROWS_AHEAD / 2, count - 1)];
			if (soon[ROW_PRESENT] == row[ROW_PRESENT])
				prefetch_list(items_of(soon, soon[place]), (uint32_t)soon[place]);
			visit.list(context, items_of(row, cell), (uint32_t)cell);
		} else {
			visit.value(context, cell);
		}
	}
}

WALK_INLINE void walk_sparse_column(const struct row_group *group, const struct sparse_column *sparse,
				    struct cell_visitor visit, void *context)
{
	size_t next = 0;
	vec_each(cell, &sparse->cells) {
		visit.nulls(context, cell->row - next);
		next = cell->row + 1;
		const uint64_t *row = group->words.items + group->starts.items[cell->row];
		if (sparse->column.flags & TYPED_LIST)
			visit.list(context, items_of(row, cell->value), (uint32_t)cell->value);
		else
			visit.value(context, cell->value);
	}
	visit.nulls(context, group->starts.count - next);
}

WALK_INLINE void walk_column(const struct row_group *group, uint32_t column, struct cell_visitor visit, void *context)
{
	if (column < group->column_count)
		walk_dense_column(group, column, visit, context);
	else
		walk_sparse_column(group, &group->sparse.items[column - group->column_count], visit, context);
}
