/* Whole reads and writes on descriptors. On failure errno says why. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Reads until `size` bytes or the end of the file, and gives the count, or -1. */
int64_t read_fully_at(int fd, void *buffer, size_t size, uint64_t offset);
bool write_fully(int fd, const void *data, size_t size);
/* An empty file without a name in $TMPDIR, or -1. */
int open_scratch_file(void);
/* The same, with a path by which this process can open it again while `fd` is open. */
MUST_CHECK enum sift_status open_named_scratch_file(struct arena *arena, int *fd, const char **path,
						    struct sift_error *err);
