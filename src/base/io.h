/* Whole reads and writes on descriptors, and temporary files. On failure errno says why. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"

/* Reads until `size` bytes or the end of the file, and gives the count, or -1. */
int64_t read_fully_at(int fd, void *buffer, size_t size, uint64_t offset);
bool write_fully(int fd, const void *data, size_t size);
bool write_fully_at(int fd, const void *data, size_t size, uint64_t offset);
/* The folder of this name among the user's caches, by the XDG rules. False if there is no home. */
bool user_cache_path(const char *name, char path[PATH_MAX]);

/* Makes each folder that a slash in `path` ends, for this user alone. */
bool make_folders(const char *path);
/* To the hard limit. For the program, not for the library; a command that is to be recorded must be forked first. */
void raise_open_file_limit(void);

/* An empty file without a name in $TMPDIR, or -1. */
int open_scratch_file(void);
/* The same, with a path by which this process can open it again while `fd` is open. */
MUST_CHECK enum sift_status open_named_scratch_file(struct arena *arena, int *fd, const char **path,
						    struct sift_error *err);
/* The error for one that could not be made or written. `purpose` follows the words "a temporary file". */
enum sift_status fail_scratch(struct sift_error *err, const char *purpose);

static inline void close_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

/* Whether an errno means only that a path leads to no file of the wanted kind. */
static inline bool is_absence(int cause)
{
	return cause == ENOENT || cause == ENOTDIR || cause == ENAMETOOLONG || cause == ELOOP || cause == ESRCH ||
	       cause == ENOEXEC;
}

/* Whether it means that the system ran out of something, so that the next file would fare no better. */
static inline bool is_exhaustion(int cause)
{
	return cause == ENOMEM || cause == EMFILE || cause == ENFILE;
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool is_unchanged(const struct stat *then, const struct stat *now)
{
	return is_same_file(then, now) && then->st_size == now->st_size &&
	       then->st_mtim.tv_sec == now->st_mtim.tv_sec && then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}
