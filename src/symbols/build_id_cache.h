/*
 * perf's build-id cache. An entry is the folder CACHE/PATH/ID with a file of each kind, and CACHE/.build-id/xx/yyy
 * links to it. What we add is a private copy: perf's hard link would change with a file that is overwritten in place.
 */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/vec.h"

#define DEFAULT_CACHE_LIMIT (UINT64_C(4) << 30)
#define KERNEL_NAME "[kernel.kallsyms]"

struct cached_file {
	struct build_id id;
	const char *path; /* as recorded */
	const char *kind; /* "elf", "debug", "vdso", "kallsyms" or "jit" */
	/* The contents are `size` bytes at `bytes`, or if that is NULL from the start of `fd`. */
	const uint8_t *bytes;
	int fd;
	uint64_t size;
};

struct cache_entry {
	struct build_id id;
	const char *path;   /* as recorded */
	const char *folder; /* the real one, which is inside the cache */
	/* Of an entry that a recording brought, and that may therefore expire; else 0. */
	uint64_t last_use, size;
};

typedef VEC(struct cache_entry) cache_entries;

/* Zeroed but for `directory`, it is ready. Paths that it gives live in its arena. */
struct build_id_cache {
	const char *directory;
	struct arena arena;
};

/* `given`, else .debug under `home` or, if that is NULL, under $HOME. NULL if there is neither. */
const char *cache_directory(struct arena *arena, const char *given, const char *home);
/*
 * What stands in for the build id of a file that has none, such as a JIT map. It holds for one recording, which the
 * times of its first and last sample tell from any other.
 */
struct build_id stand_in_id(uint64_t first_time, uint64_t last_time, const char *path, uint64_t inode);
/* Both count from the cache's directory, and never lead out of it. NULL when memory runs out. */
const char *entry_folder(struct arena *arena, const char *path, const struct build_id *id);
const char *entry_link(struct arena *arena, const struct build_id *id);

/* Whether there is a file of this id and kind, and at least as large: a stripped copy yields to a whole one.
 * The kind "" asks for the entry itself. */
bool cache_holds(struct build_id_cache *cache, const struct cached_file *file);
/* Writes the file, whole or not at all. An entry that is new may expire. */
MUST_CHECK enum sift_status cache_add(struct build_id_cache *cache, const struct cached_file *file,
				      struct sift_error *err);
/* Makes an entry stay until it is removed. */
MUST_CHECK enum sift_status cache_pin(struct build_id_cache *cache, const struct build_id *id, struct sift_error *err);
/* Makes an entry that may expire the last to do so. */
void cache_renew(struct build_id_cache *cache, const struct build_id *id);
MUST_CHECK enum sift_status cache_list(struct build_id_cache *cache, cache_entries *entries, struct sift_error *err);
MUST_CHECK enum sift_status cache_remove(struct build_id_cache *cache, const struct cache_entry *entry,
					 struct sift_error *err);
void cache_free(struct build_id_cache *cache);
