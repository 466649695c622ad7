/* The Parquet table with a row for each sample. Its columns are a promise: docs/parquet.md says what may change. */
#pragma once

#include "engine/session.h"
#include "export/parquet/parquet.h"

struct sample_table_options {
	const char *event; /* only the events of this name; NULL for all */
	bool inlines;	   /* stacks have their inlined calls */
};

/* End it with parquet_finish() and parquet_free(). */
struct parquet sample_table_start(struct out *out);
/* Runs the session and writes the samples that pass its filters. */
MUST_CHECK enum sift_status sample_table_add(struct parquet *table, const struct sample_table_options *options,
					     const struct recording *recording, struct session *session,
					     struct sift_error *err);
