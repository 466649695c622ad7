/* The buffers of one column of one batch, in Arrow's layout. */
#pragma once

#include "export/table/dictionary.h"
#include "export/table/row_group.h"

/* A list of its items, or else of the rows themselves. */
struct value_buffers {
	size_t count, nulls;
	const void *validity; /* may be NULL if there are no nulls */
	const void *data;
	/* The dictionary, if `data` has indexes. */
	size_t text_count, text_nulls;
	const void *text_validity, *text_offsets, *texts;
};

struct column_buffers {
	struct value_buffers values;
	/* Of a list. */
	size_t nulls;
	const void *validity, *offsets;
};

/* One worker's own. Zeroed, it is ready. */
struct column_builder {
	struct arena arena; /* has the buffers, for the batch to adopt */

	VEC(uint64_t) values;
	uint8_t *validity;
	int32_t *offsets;
	size_t row, nulls;
	bool failed;
	struct dictionary dictionary;
};

/* False when memory runs out. */
MUST_CHECK bool build_column(struct column_builder *builder, const struct row_group *rows, uint32_t column,
			     struct column_buffers *buffers);
/* `zeros` has a word for each row, and one more. */
struct column_buffers null_column(const struct row_group *rows, uint32_t column, const void *zeros);
void column_builder_free(struct column_builder *builder);
