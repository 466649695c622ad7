/* The lines of source that the page names, with their text if the exporter asked for it. */
#pragma once

#include "analysis/annotate/source_files.h"
#include "export/html/page_input.h"
#include "symbols/dwarf/source.h"
#include "text/json.h"

/* Zeroed, it is empty. */
struct source_lines {
	struct interner files; /* their paths */
	struct interner lines;
};

/* The way to them from one recording. Zeroed but for the first two, it is ready. */
struct line_finder {
	struct source_lines *lines;
	const struct page_input *input;
	struct source_files files;
	struct table known; /* by the recording's path and line: a number plus one */
};

/* The number of the line at an address, or NO_NUMBER. When memory runs out, the input's texts have failed. */
int32_t source_line_at(struct line_finder *finder, struct object *object, uint64_t address);
void line_finder_free(struct line_finder *finder);

void source_lines_write(struct json *json, const struct source_lines *lines);
void source_lines_free(struct source_lines *lines);
