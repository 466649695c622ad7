/* Fills the table of samples. A row works out only what the wanted columns need. */
#pragma once

#include "engine/session.h"
#include "export/table/sample_columns.h"

struct sample_table_options {
	const char *event;     /* only the events of this name; NULL for all */
	bool inlines;	       /* stacks have their inlined calls */
	bool filters_binaries; /* the session does, for which it needs their symbols */
	bool live;	       /* rows are written whenever a pipe has no more for now */
};

/* Runs the session of the prepared input, and writes the samples that pass its filters. `types` is for `of_types`. */
MUST_CHECK enum sift_status sample_table_add(struct sample_table *table, const struct sample_table_options *options,
					     const struct recording *recording, struct session *session,
					     struct type_finder *types, struct sift_error *err);
