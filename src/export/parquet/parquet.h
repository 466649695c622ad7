/*
 * Writes a Parquet table as a stream. Its rows come through a row group, and the columns of each full one are encoded
 * in parallel. The bytes depend on the rows alone.
 */
#pragma once

#include "export/table/row_group.h"

/* What the footer says of a row group. */
struct written_group {
	struct out chunks; /* the description of each */
	uint32_t column_count;
	uint64_t rows, start, stored_size, raw_size;
};

struct parquet {
	struct row_group rows; /* give it columns and rows */
	struct out *out;
	const char *key, *value; /* for the file's metadata */

	uint64_t size; /* that has been written */
	VEC(struct written_group) groups;
	VEC(struct chunk_encoder *) encoders; /* one for each job */
};

/* It must not move afterwards. */
void parquet_start(struct parquet *parquet, struct out *out, const char *key, const char *value);
MUST_CHECK enum sift_status parquet_finish(struct parquet *parquet, struct sift_error *err);
void parquet_free(struct parquet *parquet);
