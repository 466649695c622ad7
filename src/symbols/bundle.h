/*
 * What `perf archive` makes: a tar file of the build-id cache's entries for one recording. It is unpacked into unnamed
 * temporary files when a binary is first missed.
 */
#pragma once

#include "file/recording.h"
#include "symbols/once.h"

struct bundled_file {
	const char *entry; /* "BUILD-ID/KIND" */
	const char *path;
	int fd;
};

/* Zeroed, it holds nothing. */
struct bundle {
	const char *path;
	struct notes *notes;
	struct once unpacked;
	VEC(struct bundled_file) files;
	struct arena arena;
};

/* The bundle is `given` if that is a file; else the one inside the recording's archive, or beside the recording. */
bool bundle_locate(struct bundle *bundle, const struct recording *recording, const char *given);
/* A path for the "elf", "debug", "vdso" or "kallsyms" of this build id, or NULL. Any thread may call this. */
const char *bundle_find(struct bundle *bundle, const struct build_id *id, const char *kind);
void bundle_free(struct bundle *bundle);
