/*
 * The perf maps and jitdumps of recorded processes. A JIT may write its map late, even as it exits, and a container's
 * /tmp cannot be reached once its process is gone. So the folder is held, and the file as soon as it is there.
 */
#pragma once

#include "base/table.h"
#include "file/sideband.h"
#include "symbols/build_id_cache.h"

struct jit_file {
	int32_t pid;
	const char *path; /* as a reader looks for it */
	const char *name; /* in the folder */
	int folder, fd;	  /* -1 if not open */
};

/* Zeroed, it is empty. */
struct jit_files {
	VEC(struct jit_file) list;
	struct table with_map; /* by process: its place in the list, plus one */
	struct arena arena;
};

/* For executable memory that is no ELF file. `root` is put before /proc. False when memory runs out. */
bool jit_files_expect(struct jit_files *files, const char *root, const struct mmap_record *map);
/* Once the process is known to matter: it may have written a map beside that of this ancestor. False if the latter has
 * none. */
bool jit_files_expect_of_child(struct jit_files *files, int32_t pid, int32_t ancestor);
/* Opens those that have appeared and, if asked `again`, those that may have been written anew. */
void jit_files_look(struct jit_files *files, bool again);
/* Sets all of `copy` but its id. False if there is no such file. */
bool jit_file_as_cached(const struct jit_file *file, struct cached_file *copy);
void jit_files_free(struct jit_files *files);
