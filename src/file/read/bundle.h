/*
 * Entries of a build-id cache that travel in a tar file: with the recording, as `perfsift archive` packs them, or apart
 * from it, as perf's does. They are unpacked into unnamed temporary files.
 */
#pragma once

#include "base/build_id.h"
#include "base/notes.h"
#include "base/once.h"
#include "file/read/archive.h"

struct bundled_file {
	const char *entry; /* "BUILD-ID/KIND" */
	const char *path;
	int fd;
};

/* Zeroed but for `notes`, it holds nothing. */
struct bundle {
	struct notes *notes;
	const char *packed; /* a file of its own, which is unpacked when a binary is first missed; or NULL */
	struct once unpacked;
	VEC(struct bundled_file) files;
	struct arena arena;
};

/* `given` is the bundle if it is a file; else the one that lies beside the recording, unless there is one already. */
bool bundle_locate(struct bundle *bundle, const char *recording_path, const char *given);
/* Stores the archive's current member, which starts with `piece`, if it is an entry of a cache. */
MUST_CHECK enum sift_status bundle_take(struct bundle *bundle, struct archive_reader *archive, const char *name,
					struct span piece, struct sift_error *err);
/* Whether looking something up is quick. */
static inline bool bundle_is_at_hand(const struct bundle *bundle)
{
	return !bundle->packed;
}
/* A path for the file of this id and kind, such as "elf", or NULL. Any thread may call this. */
const char *bundle_find(struct bundle *bundle, const struct build_id *id, const char *kind);
void bundle_free(struct bundle *bundle);
