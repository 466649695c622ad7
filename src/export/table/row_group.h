/*
 * Packed rows that wait to be turned into columns. They arrive in order, on one thread at a time. Where a group ends
 * depends on the rows alone, so a format's bytes are the same for any number of threads.
 */
#pragma once

#include "base/ordered_text.h"
#include "export/table/typed_row.h"

struct sparse_cell {
	uint64_t value;
	uint32_t row;
};

struct sparse_column {
	struct typed_column column;
	VEC(struct sparse_cell) cells; /* of the rows that wait */
};

/* The format sets the first members, and the source of the rows the next. The rest start as zero. */
struct row_group {
	enum sift_status (*write)(void *format, struct sift_error *err); /* gets each group once it is full */
	void *format;
	uint32_t most_rows;

	const struct typed_column *columns;
	uint32_t column_count;
	uint32_t jobs; /* that `write` may use */
	VEC(struct sparse_column) sparse;

	VEC(uint64_t) words;
	VEC(uint32_t) starts; /* of each row in `words` */
	uint64_t present;     /* a bit for each column that some row has */
	uint64_t rows_written;
};

/* Its index is the number of sparse columns before it. False when memory runs out. */
MUST_CHECK bool row_group_add_sparse(struct row_group *group, struct typed_column column);
/* Takes what row_pack() wrote. Its context is the group. */
text_sink row_group_take;
/* Writes the rows that wait, if there are any. */
MUST_CHECK enum sift_status row_group_flush(struct row_group *group, struct sift_error *err);
void row_group_free(struct row_group *group);

/* The sparse ones count too, after the others. */
static inline uint32_t all_columns(const struct row_group *group)
{
	return group->column_count + (uint32_t)group->sparse.count;
}

static inline const struct typed_column *column_at(const struct row_group *group, uint32_t column)
{
	return column < group->column_count ? &group->columns[column]
					    : &group->sparse.items[column - group->column_count].column;
}

/* How many columns from this one on make up one field: the members of a list of structs, else 1. */
static inline uint32_t field_width(const struct row_group *group, uint32_t first)
{
	const struct typed_column *column = column_at(group, first);
	uint32_t width = 1;
	while (column->member && first + width < group->column_count && same_text(column[width].name, column->name))
		width++;
	return width;
}

static inline bool column_has_values(const struct row_group *group, uint32_t column)
{
	return column < group->column_count ? group->present & BIT(column)
					    : group->sparse.items[column - group->column_count].cells.count;
}
