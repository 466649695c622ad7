/* The instructions of a function, as the page keeps them. Of a long one it shows only those near samples. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "export/html/source_lines.h"
#include "symbols/code.h"

struct listed_instruction {
	const char *text;
	uint32_t offset;
	int32_t line;	/* of source_lines.h, or NO_NUMBER */
	int32_t target; /* the offset of a jump within the function, or NO_NUMBER */
	bool near_samples;
};

/* Zeroed, it is empty. */
struct page_listing {
	VEC(struct listed_instruction) instructions;
	const char *obstacle; /* why there are none, if they were wanted */
};

/* For one recording. Zeroed but for `lines`, it is ready. LLVM is loaded only once there is code for it. */
struct lister {
	struct line_finder *lines;
	struct code_reader code;
	struct annotator *annotator;
};

/* Fills in the instructions or the obstacle. It fails only when memory runs out. */
MUST_CHECK enum sift_status list_function(struct lister *lister, const struct frame *frame,
					  struct page_listing *listing, struct sift_error *err);
void lister_free(struct lister *lister);

void listing_mark_samples(struct page_listing *listing, uint64_t offset);
/* As members of the open object. */
void listing_write(struct json *json, const struct page_listing *listing);
