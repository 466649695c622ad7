/* A row of a table in the making, and its packed form. Any thread packs rows; a row_group.h collects them. */
#pragma once

#include "base/out.h"
#include "base/vec.h"
#include "fields/typed_column.h"

/*
 * A row has a bit for each of so many columns. Any number of sparse columns follow those of the table. They cost only
 * the rows that have them, and may be added at any time: the rows before are null.
 */
enum { MAX_DENSE_COLUMNS = 63 };

/* A row in the making. A zeroed one is all null. */
struct typed_row {
	uint64_t present; /* a bit for each column */
	uint64_t cells[MAX_DENSE_COLUMNS + 1];
	VEC(uint64_t) items;  /* of its lists */
	VEC(uint64_t) sparse; /* pairs of a sparse column's index and its cell */
};

static inline void row_set(struct typed_row *row, uint32_t column, uint64_t value)
{
	row->present |= BIT(column);
	row->cells[column] = value;
}

/* Of a process, a thread or a CPU: -1 leaves it null. */
static inline void row_set_id(struct typed_row *row, uint32_t column, int32_t id)
{
	if (id != -1)
		row_set(row, column, (uint64_t)(int64_t)id);
}

/* NULL leaves it null. */
static inline void row_set_text(struct typed_row *row, uint32_t column, const char *text)
{
	if (text)
		row_set(row, column, (uintptr_t)text);
}

/*
 * Gives `columns` neighbouring lists `count` items each, and gives the place for those, list after list. It lasts until
 * the next call. A text among them may be NULL. NULL when memory runs out.
 */
uint64_t *row_set_lists(struct typed_row *row, uint32_t first_column, uint32_t columns, uint32_t count);
/* A row sets a sparse column at most once. These give false or NULL when memory runs out. */
MUST_CHECK bool row_set_sparse(struct typed_row *row, uint32_t index, uint64_t value);
uint64_t *row_set_sparse_list(struct typed_row *row, uint32_t index, uint32_t count);
/* Appends the row to `packed`, and makes it all null again. */
void row_pack(struct typed_row *row, struct out *packed);

void typed_row_free(struct typed_row *row);

/*
 * A packed row is these words, a cell for each column that is present, and the items of its lists. The first word has
 * where the items start above the row's size. A list's cell has the index of its first item above their count.
 */
enum { ROW_SIZE, ROW_PRESENT, ROW_CELLS };
/* The last cell is a list of the row's sparse pairs. */
enum { SPARSE_PAIRS = MAX_DENSE_COLUMNS };

static inline const uint64_t *items_of(const uint64_t *row, uint64_t cell)
{
	return row + (row[ROW_SIZE] >> 32) + (cell >> 32);
}
