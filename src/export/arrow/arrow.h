/*
 * Turns row groups into record batches of the Arrow C data interface, a column on each core. A batch owns its memory
 * and its dictionaries, so it may outlive all else, and memory does not grow with the stream.
 */
#pragma once

#include <perfsift/arrow.h>

#include "export/table/row_group.h"

/* It owns the batch, even if it fails. */
typedef enum sift_status batch_sink(void *context, struct ArrowArray *batch, struct sift_error *err);

struct arrow_table {
	struct row_group rows; /* give it columns and rows */
	VEC(uint32_t) fields;  /* the first column of each, in the order of the schema */
	batch_sink *sink;
	void *context;
	VEC(struct column_builder *) builders; /* one for each job */
};

/* It must not move afterwards. */
void arrow_table_start(struct arrow_table *table, batch_sink *sink, void *context);
/* Once the fields are known. 0 stands for the usual. A very wide table gets fewer. */
void arrow_table_limit_rows(struct arrow_table *table, uint32_t most_rows);
void arrow_table_free(struct arrow_table *table);
/* It reads only the fields, so any thread may call it at any time. False when memory runs out. */
MUST_CHECK bool arrow_table_schema(const struct arrow_table *table, struct ArrowSchema *schema);
