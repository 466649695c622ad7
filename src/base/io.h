/* Whole reads and writes on descriptors. On failure errno says why. */
#pragma once

#include "base/util.h"

/* Reads until `size` bytes or the end of the file, and gives the count, or -1. */
int64_t read_fully_at(int fd, void *buffer, size_t size, uint64_t offset);
bool write_fully(int fd, const void *data, size_t size);
/* An empty file without a name in $TMPDIR, or -1. */
int open_scratch_file(void);
