/* The parts of the Parquet writer: one column of one row group, and the footer. */
#pragma once

#include "export/parquet/parquet.h"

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
MUST_CHECK bool encode_chunk(struct chunk_encoder *encoder, const struct row_group *group, uint32_t column,
			     uint64_t rows, struct column_chunk *chunk);

/* Adds the group's next column, whose chunk is about to be written. */
void describe_next_chunk(struct written_group *group, const struct parquet *parquet, const struct column_chunk *chunk);
void describe_file(struct out *footer, const struct parquet *parquet);

static inline size_t parquet_number_size(enum column_type type)
{
	return type == TYPED_INT32 ? sizeof(uint32_t) : sizeof(uint64_t);
}
