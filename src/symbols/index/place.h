/* Where the user's index cache is, and which of its files are this build's. */
#pragma once

#include <limits.h>

#include "symbols/object.h"

struct index_place {
	char directory[PATH_MAX], version[64];
};

/* `code_path` is the file of the running code. The options then point into `place`, unless there can be no cache. */
void use_index_cache(struct symbol_options *options, struct index_place *place, const char *code_path);
