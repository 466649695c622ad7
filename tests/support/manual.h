/* The pages of the manual, with the README and the other Markdown files of the project. */
#pragma once

#include "support/programs.h"

struct page_line {
	const char *text;
	const char *fence; /* in a fenced block: what follows the opening backticks. Else NULL */
	bool starts_block;
};

struct manual_page {
	const char *name, *path; /* the former is from the project's root */
	struct page_line *lines; /* the fences themselves are empty lines */
	size_t count;
};

/* The list ends with a page without a name. */
const struct manual_page *manual_pages(void);
