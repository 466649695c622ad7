/* The whole names that one short name stands for. */
#pragma once

#include "base/notes.h"

/* Zeroed, it is empty. */
struct candidates {
	struct interner names;
};

/* Without memory, the name is missing from the note. */
void candidates_add(struct candidates *candidates, const char *name);
/* Lists them, if there are several. */
void candidates_note(const struct candidates *candidates, const char *typed, struct notes *notes);
void candidates_free(struct candidates *candidates);
