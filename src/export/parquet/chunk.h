/* The parts of the Parquet writer: one column of one row group, and the footer. */
#pragma once

#include "export/parquet/parquet.h"

/*
 * A packed row is these words, a cell for each column that is present, and the items of its lists. The first word has
 * where the items start above the row's size. A list's cell has the index of its first item above their count.
 */
enum { ROW_SIZE, ROW_PRESENT, ROW_CELLS };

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
/* Encodes a column of the rows that wait into a zeroed chunk. False when memory runs out. */
MUST_CHECK bool encode_chunk(struct chunk_encoder *encoder, const struct parquet *parquet, uint32_t column,
			     struct column_chunk *chunk);

/* Adds to parquet->groups the rows that wait, whose chunks are about to be written. */
void describe_row_group(struct parquet *parquet, const struct column_chunk *chunks);
void describe_file(struct out *footer, const struct parquet *parquet);

static inline size_t parquet_number_size(enum parquet_type type)
{
	return type == PARQUET_INT32 ? sizeof(uint32_t) : sizeof(uint64_t);
}
