/*
 * The rows in which a struct is shown: its members in the order of memory, with holes and the starts of cache lines.
 * A member is opened if it has samples, and a long struct shows only its lines with samples.
 */
#pragma once

#include "analysis/annotate/type_profile.h"

enum layout_row_kind { ROW_FIELD, ROW_HOLE, ROW_PADDING, ROW_CACHE_LINE, ROW_HIDDEN };

struct layout_row {
	enum layout_row_kind kind;
	uint32_t depth;	       /* 0 directly in the struct */
	uint64_t offset, size; /* in bytes, but the size of ROW_HIDDEN is a number of members */
	const struct type_field *field;
};

typedef VEC(struct layout_row) layout_rows;

/* It reads the first column of the counts. False when memory runs out. */
MUST_CHECK bool list_layout_rows(const struct type_field *whole, uint64_t line_size, layout_rows *rows);
