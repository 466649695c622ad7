/*
 * The contents of a gzip, xz, zstd or bzip2 file, as a stream. libarchive would drop up to 64 KiB before a cut, so the
 * formats' own libraries are called.
 */
#pragma once

#include "base/notes.h"
#include "file/read/stream.h"

struct decompressor;

/*
 * If `*stream` starts with compressed data, `*made` takes it over and it becomes the stream of the contents, which ends
 * with a note at damage. Else `*made` is NULL. `path` is for messages, and must last.
 */
MUST_CHECK enum sift_status decompress_stream(struct stream *stream, const char *path, struct notes *notes,
					      struct decompressor **made, struct sift_error *err);
/* After its stream was closed. */
void decompressor_free(struct decompressor **decompressor);
