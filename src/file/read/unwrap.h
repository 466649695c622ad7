/* Gets a recording out of a tar file, into temporary files that the recording's reader owns. */
#pragma once

#include "file/read/stream.h"
#include "file/recording.h"

struct unwrapped_file {
	const char *path, *stored_path; /* for messages; for opening */
	int fd;
	uint64_t size;
};

struct unwrapped {
	struct unwrapped_file main;
	VEC(struct unwrapped_file) parts; /* the data.N files beside it */
};

MUST_CHECK enum sift_status unwrap_recording(struct recording *recording, struct stream *wrapped,
					     struct unwrapped *files, struct sift_error *err);
void unwrapped_free(struct unwrapped *files);

static inline bool has_file_magic(struct span start)
{
	struct cursor in = cursor_over(start, false);
	uint64_t magic = cursor_u64(&in);
	return magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC);
}

/* "data.0" and so on, as `record --threads` names them. */
static inline bool is_thread_file_name(const char *name)
{
	return starts_with(name, "data.") && name[5] && !name[5 + strspn(name + 5, "0123456789")];
}
