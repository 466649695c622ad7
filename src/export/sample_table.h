/* The Parquet table with a row for each sample. Its columns are a promise: docs/parquet.md says what may change. */
#pragma once

#include "engine/session.h"
#include "export/parquet/parquet.h"
#include "fields/key_texts.h"
#include "fields/trace_columns.h"

struct sample_table_options {
	const char *event; /* only the events of this name; NULL for all */
	bool inlines;	   /* stacks have their inlined calls */
	/* These take a while for a large binary, so their columns are null unless asked for. */
	bool lines;
	struct type_finder *types;
};

struct sample_table {
	struct parquet parquet;
	struct parquet_column columns[PARQUET_MAX_COLUMNS];
	struct key_fields keyed;
	uint32_t keyed_columns[MAX_KEY_FIELDS];
	struct trace_columns traced; /* they are the sparse ones */
};

/* End it with parquet_finish() and sample_table_free(). */
void sample_table_start(struct sample_table *table, struct out *out);
void sample_table_free(struct sample_table *table);
/* Runs the session and writes the samples that pass its filters. */
MUST_CHECK enum sift_status sample_table_add(struct sample_table *samples, const struct sample_table_options *options,
					     const struct recording *recording, struct session *session,
					     struct sift_error *err);
