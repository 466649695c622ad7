/*
 * What is costly to work out and never changes is kept between runs, in files that are mapped as they are. A file is
 * named by a hash of all that its contents depend on, so it is never stale; it is only unused, and then expires.
 * Nothing here fails: without a file, the work is done again.
 */
#pragma once

#include <limits.h>

#include "base/out.h"

struct index_key {
	uint64_t low, high; /* both 0 if there is to be no file */
};

/* Zeroed, there is none. */
struct index_file {
	struct span contents; /* aligned to 16 */
};

struct index_draft {
	struct out contents;
	struct index_key key;
	char path[PATH_MAX], draft_path[PATH_MAX];
};

struct index_key index_key_of(const struct out *description);
/* Empty unless the file is whole, and only its reader could have written it. */
struct index_file index_file_open(const char *directory, struct index_key key);
void index_file_close(struct index_file *file);
/* After a start that succeeded, write the contents and finish. The file appears whole or not at all. */
MUST_CHECK bool index_draft_start(struct index_draft *draft, const char *directory, struct index_key key);
void index_draft_finish(struct index_draft *draft);
/* Removes the files that were used longest ago, down to this size. */
void index_files_trim(const char *directory, uint64_t limit);
