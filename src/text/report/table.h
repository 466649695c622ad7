/* The columns of one histogram as text: their widths, their headers and the line of each row. */
#pragma once

#include "fields/key_parts.h"
#include "text/report/style.h"

struct text_column {
	const struct column *column;
	uint32_t width;	     /* of the whole column */
	uint32_t cell_width; /* of a measure, for each member or part */
	uint32_t parts;	     /* a bit for each part of a breakdown that is shown */
};

struct text_table {
	const struct profile *profile;
	const struct histogram *histogram;
	const struct report_style *style;
	struct text_column columns[MAX_COLUMNS];
	uint32_t count;
};

void text_table_init(struct text_table *table, const struct profile *profile, const struct histogram *histogram,
		     const struct report_style *style);
void print_table_header(struct out *out, const struct text_table *table);
/* `level` counts only in a hierarchy. */
void print_table_row(struct out *out, const struct text_table *table, const struct row *row, uint32_t level);
/* The line that stands in a hierarchy for the rows of a level, when all are below the limit. */
void print_no_entry(struct out *out, const struct text_table *table, uint32_t level);

/* Single cells, for a caller that places them itself. Only a breakdown has a title above its names. */
enum header_line { TITLES, NAMES, DOTS };
void print_header_cell(struct out *out, const struct text_column *text, enum header_line line);
void print_table_cell(struct out *out, const struct text_table *table, const struct text_column *text,
		      const struct row *row, bool last);

enum { LEVEL_INDENT = 3, SYMBOL_DETAIL_WIDTH = ADDRESS_WIDTH + 3 };

static inline const char *column_gap(const struct text_table *table)
{
	return table->style->separator ? table->style->separator : "  ";
}
