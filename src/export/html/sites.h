/*
 * The code that the page can show. A routine is one build of a function, and a site is an address in it, with its
 * line, its inlined calls and the members that it touches. Only the hottest functions become routines, and fewer still
 * are disassembled; a site in another function has only its members.
 */
#pragma once

#include "export/html/call_nodes.h"
#include "export/html/listing.h"
#include "export/html/spots.h"

struct routine {
	int32_t function; /* of `functions`; NO_NUMBER for the code of a binary that has no symbol */
	const char *binary;
	struct page_listing listing;
};

/* Zeroed, it is empty. */
struct sites {
	struct interner functions;    /* of struct named_code */
	VEC(uint32_t) page_functions; /* for each of those, once they are linked */
	struct interner routine_keys;
	VEC(struct routine) routines;
	struct interner list;
	struct source_lines lines;
	uint64_t listings, listed_bytes; /* so far */
};

/* Gives the spots their sites, once they have their touches. */
MUST_CHECK enum sift_status sites_add(struct sites *sites, struct spots *spots, const struct page_input *input,
				      struct sift_error *err);
/* Finds their functions in the tree, and adds those that it lacks. False when memory runs out. */
MUST_CHECK bool sites_link(struct sites *sites, struct call_nodes *tree, const struct collapsed *collapsed);
void sites_write(struct json *json, const struct sites *sites);
void sites_free(struct sites *sites);
