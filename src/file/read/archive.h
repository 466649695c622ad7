/* The members of a tar file. */
#pragma once

#include "file/read/stream.h"

#define ARCHIVE_LIBRARY "libarchive.so.13"
#define ARCHIVE_PACKAGE "the libarchive13 package"

struct archive_reader;

/* SIFT_FOREIGN if the stream holds no tar file. */
MUST_CHECK enum sift_status archive_open(struct stream *input, struct archive_reader **opened, struct sift_error *err);
void archive_close(struct archive_reader **reader);

/* The path of the next regular file, valid until the next call; NULL after the last. */
MUST_CHECK enum sift_status archive_next(struct archive_reader *reader, const char **path, struct sift_error *err);
/* The next piece of the current member, valid until the next call; empty at its end. */
MUST_CHECK enum sift_status archive_piece(struct archive_reader *reader, struct span *piece, struct sift_error *err);
/* Writes `piece` and the rest of the member to `fd`. `size` counts what was written, after a failure too. */
MUST_CHECK enum sift_status archive_copy_rest(struct archive_reader *reader, struct span piece, int fd, uint64_t *size,
					      struct sift_error *err);
