/* The parts of the Parquet writer: one column of one row group, and the footer. */
#pragma once

#include "export/parquet/parquet.h"

/*
 * A packed row is these words, a cell for each column that is present, and the items of its lists. The first word has
 * where the items start above the row's size. A list's cell has the index of its first item above their count.
 */
enum { ROW_SIZE, ROW_PRESENT, ROW_CELLS };
/* The last cell is a list of the row's sparse pairs. */
enum { SPARSE_PAIRS = PARQUET_MAX_COLUMNS };

static inline const uint64_t *items_of(const uint64_t *row, uint64_t cell)
{
	return row + (row[ROW_SIZE] >> 32) + (cell >> 32);
}

/* The sparse ones count too. */
static inline uint32_t all_columns(const struct parquet *parquet)
{
	return parquet->column_count + (uint32_t)parquet->sparse.count;
}

static inline const struct parquet_column *column_at(const struct parquet *parquet, uint32_t column)
{
	return column < parquet->column_count ? &parquet->columns[column]
					      : &parquet->sparse.items[column - parquet->column_count].column;
}

enum encoding { ENCODING_PLAIN = 0, ENCODING_RLE = 3, ENCODING_DICTIONARY = 8 };

struct column_chunk {
	struct out dictionary_page, data_pages; /* compressed, with their headers */
	uint64_t raw_size;
	uint64_t entries, nulls; /* an entry is a value, a null or an empty list */
	uint64_t least, most;	 /* of its numbers */
};

/* NULL when memory runs out. */
struct chunk_encoder *chunk_encoder_new(void);
void chunk_encoder_free(struct chunk_encoder *encoder);
/* Encodes a column into a zeroed chunk: the rows that wait, or nulls if none do. False when memory runs out. */
MUST_CHECK bool encode_chunk(struct chunk_encoder *encoder, const struct parquet *parquet, uint32_t column,
			     uint64_t rows, struct column_chunk *chunk);

/* Adds the group's next column, whose chunk is about to be written. */
void describe_next_chunk(struct written_group *group, const struct parquet *parquet, const struct column_chunk *chunk);
void describe_file(struct out *footer, const struct parquet *parquet);

static inline size_t parquet_number_size(enum parquet_type type)
{
	return type == PARQUET_INT32 ? sizeof(uint32_t) : sizeof(uint64_t);
}
