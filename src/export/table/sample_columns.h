/*
 * The table with a row for each sample, for Parquet files and Arrow streams alike. Its columns are a promise:
 * docs/reference/parquet.md says what may change.
 */
#pragma once

#include "export/table/row_group.h"
#include "fields/key_texts.h"
#include "fields/trace_columns.h"

#define SAMPLE_SCHEMA_KEY "perfsift.schema"
#define SAMPLE_SCHEMA_VERSION "1"

/* The sets have a bit for each column. */
struct sample_table {
	struct row_group *rows;
	struct typed_column columns[MAX_DENSE_COLUMNS];
	uint64_t of_keys;
	uint64_t of_lines, of_types; /* these take a while for a large binary */
	uint64_t wanted;	     /* the others are null; at first all but those slow ones */

	struct key_fields keyed;
	uint32_t keyed_columns[MAX_KEY_FIELDS];
	struct trace_columns traced; /* they are the sparse ones */
	VEC(bool) wanted_traced;
	struct trace_sources sources; /* of the current input */
};

/* Gives the group its columns. The table must not move afterwards. */
void sample_table_start(struct sample_table *table, struct row_group *rows);
void sample_table_free(struct sample_table *table);
/* Adds the columns of the next input's tracepoints. */
MUST_CHECK enum sift_status sample_table_prepare(struct sample_table *table, const struct recording *recording,
						 struct sift_error *err);
/* Before its recording is closed. */
void sample_table_end_input(struct sample_table *table);
/* Both take a column of the group, which may be a sparse one. */
bool sample_table_wants(const struct sample_table *table, uint32_t column);
void sample_table_want(struct sample_table *table, uint32_t column, bool wanted);
