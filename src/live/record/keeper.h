/* Adds a recording's files to the build-id cache, and holds what recordings have put there below a limit. */
#pragma once

#include "base/notes.h"
#include "symbols/build_id_cache.h"

struct keeper {
	struct build_id_cache *cache;
	uint64_t limit;
	struct notes *notes;
	uint64_t started; /* an entry that was used since then is this recording's, and stays */
	uint64_t added;	  /* bytes */
};

struct keeper keeper_start(struct build_id_cache *cache, uint64_t limit, struct notes *notes);
void keeper_add(struct keeper *keeper, const struct cached_file *file);
/* Says that the recording needs an entry which may be there already. */
void keeper_use(struct keeper *keeper, const struct build_id *id);
/* Removes the entries that were needed longest ago, as far as the limit asks. */
void keeper_finish(struct keeper *keeper);
