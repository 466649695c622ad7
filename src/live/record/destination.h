/*
 * The file, directory or pipe that a recording goes to. Earlier recordings stay as they are until the new one is under
 * way, and the one before the last is deleted only once the new one is whole.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct destination {
	const char *path; /* where the recording is, or will be */
	int fd;
	int folder; /* of a directory, whose file "data" is `fd`; else -1 */
	bool opened, piped;
	bool created;	   /* the path led to nothing before */
	char *draft;	   /* where it starts if there is an earlier recording; else NULL */
	const char *old;   /* NAME.old */
	const char *aside; /* where the earlier NAME.old waits; or NULL */
	bool in_place;
};

/* `destination` is zeroed. For a named pipe this waits for a reader. */
MUST_CHECK enum sift_status destination_open(struct destination *destination, const char *path, bool is_directory,
					     struct arena *arena, struct sift_error *err);
/* Gives the recording its name, and an earlier one the name NAME.old. It may be called again. */
MUST_CHECK enum sift_status destination_take_place(struct destination *destination, struct sift_error *err);
/* The recording is whole. */
void destination_commit(struct destination *destination);
/* Puts the earlier recordings back. Unless the new one is `discarded`, `path` then says where it is. */
void destination_roll_back(struct destination *destination, bool discarded);
/* Renames a whole recording to NAME.TIME, and sets `path`. */
MUST_CHECK enum sift_status destination_add_timestamp(struct destination *destination, struct arena *arena,
						      struct sift_error *err);
/* A new private file in the directory, or -1. */
int destination_add_file(const struct destination *destination, const char *name);
/* A file, or a directory that holds nothing but a recording. */
void remove_recording(const char *path);
void destination_close(struct destination *destination);
