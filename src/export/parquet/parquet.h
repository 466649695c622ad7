/*
 * Writes a Parquet table as a stream. Any thread packs rows into a buffer; one thread hands those to the writer in
 * order, and it encodes the columns of each full row group in parallel. The bytes depend on the rows alone.
 */
#pragma once

#include "base/out.h"
#include "base/vec.h"

enum parquet_type {
	PARQUET_TEXT, /* a pointer to a name, which must last until parquet_flush(); it is made valid UTF-8 */
	PARQUET_BOOLEAN,
	PARQUET_INT32,
	PARQUET_INT64,
	PARQUET_UINT64,
	PARQUET_TIMESTAMP, /* microseconds since 1970, in UTC */
};

enum {
	PARQUET_LIST = 1 << 0,
	PARQUET_VARIED = 1 << 1, /* its numbers seldom repeat, so it gets no dictionary */
};

/* Every column may be null. A list of structs is a run of lists with one name, and a `member` each. */
struct parquet_column {
	const char *name;
	enum parquet_type type;
	uint32_t flags;
	const char *member;
};

/*
 * A row has a bit for each of so many columns. Any number of sparse columns follow those of the table. They cost only
 * the rows that have them, and may be added at any time: the rows before are null.
 */
enum { PARQUET_MAX_COLUMNS = 63 };

/* A row in the making. A zeroed one is all null. */
struct parquet_row {
	uint64_t present; /* a bit for each column */
	uint64_t cells[PARQUET_MAX_COLUMNS + 1];
	VEC(uint64_t) items;  /* of its lists */
	VEC(uint64_t) sparse; /* pairs of a sparse column's index and its cell */
};

static inline void parquet_set(struct parquet_row *row, uint32_t column, uint64_t value)
{
	row->present |= BIT(column);
	row->cells[column] = value;
}

/* NULL leaves it null. */
static inline void parquet_set_text(struct parquet_row *row, uint32_t column, const char *text)
{
	if (text)
		parquet_set(row, column, (uintptr_t)text);
}

/*
 * Gives `columns` neighbouring lists `count` items each, and gives the place for those, list after list. It lasts until
 * the next call. A text among them may be NULL. NULL when memory runs out.
 */
uint64_t *parquet_set_lists(struct parquet_row *row, uint32_t first_column, uint32_t columns, uint32_t count);
/* A row sets a sparse column at most once. These give false or NULL when memory runs out. */
MUST_CHECK bool parquet_set_sparse(struct parquet_row *row, uint32_t index, uint64_t value);
uint64_t *parquet_set_sparse_list(struct parquet_row *row, uint32_t index, uint32_t count);
/* Appends the row to `packed`, and makes it all null again. */
void parquet_pack_row(struct parquet_row *row, struct out *packed);

void parquet_row_free(struct parquet_row *row);

struct sparse_cell {
	uint64_t value;
	uint32_t row;
};

struct sparse_column {
	struct parquet_column column;
	VEC(struct sparse_cell) cells; /* of the rows that wait */
};

/* What the footer says of a row group. */
struct written_group {
	struct out chunks; /* the description of each */
	uint32_t column_count;
	uint64_t rows, start, stored_size, raw_size;
};

/* Set the first members and zero the rest. */
struct parquet {
	struct out *out;
	const struct parquet_column *columns;
	uint32_t column_count;
	const char *key, *value; /* for the file's metadata */
	uint32_t jobs;		 /* may change between calls */

	uint64_t row_count, size; /* that have been written */
	VEC(uint64_t) rows;	  /* that wait, packed */
	VEC(uint32_t) row_starts;
	uint64_t present;
	VEC(struct sparse_column) sparse;
	VEC(struct written_group) groups;
	VEC(struct chunk_encoder *) encoders; /* one for each job */
};

/* Its index is the number of sparse columns before it. False when memory runs out. */
MUST_CHECK bool parquet_add_sparse_column(struct parquet *parquet, struct parquet_column column);
/* Takes what parquet_pack_row() wrote. */
MUST_CHECK enum sift_status parquet_add(struct parquet *parquet, const struct out *packed, struct sift_error *err);
/* Writes the rows that wait, as a row group. */
MUST_CHECK enum sift_status parquet_flush(struct parquet *parquet, struct sift_error *err);
MUST_CHECK enum sift_status parquet_finish(struct parquet *parquet, struct sift_error *err);
void parquet_free(struct parquet *parquet);
