/*
 * Inlined calls and source lines, from DWARF, or else from Go's own table. An object's compilation units are listed on
 * first use, and each is indexed when an address first falls into it. Any thread may call this; callers keep the
 * answers, by frame.
 */
#pragma once

#include "symbols/object.h"

enum { MAX_INLINE_DEPTH = 255 };

struct source_line {
	const char *path;	/* as the compiler wrote it; NULL if unknown. It lives as long as the store. */
	const char *shown_path; /* its last part, unless the options ask for all */
	uint32_t line;
};

/*
 * Gives the number of calls that were inlined at an address of `function`, and a symbol for each, innermost first.
 * These have the range of `function`, and the same name in the same function always has the same pointer.
 */
uint32_t object_inlined_calls(struct object *object, uint64_t address, const struct symbol *function,
			      const struct symbol *calls[MAX_INLINE_DEPTH]);

/* At depth 0 the line of the instruction; at depth n the line that calls the nth inlined call from the inside. */
struct source_line object_source_line(struct object *object, uint64_t address, uint32_t depth);
bool object_has_lines(struct object *object);
/* Where the compiler ran, which a relative path at this address starts from; or NULL. */
const char *object_source_directory(struct object *object, uint64_t address);
