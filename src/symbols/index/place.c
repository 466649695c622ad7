#include "symbols/index/place.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/io.h"

/* Another build may index differently, so this one's file is part of every key. */
void use_index_cache(struct symbol_options *options, struct index_place *place, const char *code_path)
{
	struct stat code;
	if (!user_cache_path("perfsift", place->directory) || stat(code_path, &code) != 0)
		return;
	snprintf(place->version, sizeof place->version, "%" PRIu64 "-%" PRId64, nanoseconds(code.st_mtim),
		 (int64_t)code.st_size);
	options->index_dir = place->directory;
	options->index_version = place->version;
}
