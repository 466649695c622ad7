/* The structs that sampled instructions touched, and which members each instruction touches. The page has the sums. */
#pragma once

#include "analysis/annotate/type_profile.h"
#include "export/html/page_input.h"
#include "export/html/spots.h"
#include "text/json.h"

/* A copy that outlives its recording. Its types have only a name, and its counts only say what has samples. */
struct page_struct {
	const char *binary;
	uint32_t line_size;
	struct type_field *fields;
};

/* Zeroed, it is empty. */
struct page_structs {
	VEC(struct page_struct) list;
	bool cut;		 /* there were more */
	struct interner touches; /* of struct touched_fields */
	struct arena arena;
};

/* Gives the spots their touches. A struct with the layout of an earlier one is that one. False without memory. */
MUST_CHECK bool page_structs_add(struct page_structs *structs, struct spots *spots, const struct page_input *input);
/* False when memory runs out. */
MUST_CHECK bool page_structs_write(struct json *json, const struct page_structs *structs);
void page_structs_free(struct page_structs *structs);
