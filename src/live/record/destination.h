/*
 * The file or pipe that a recording goes to. Earlier recordings stay as they are until the new one is under way, and
 * the one before the last is deleted only once the new one is whole.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct destination {
	const char *path; /* where the recording is, or will be */
	int fd;
	bool opened, piped;
	bool created;	   /* the path led to nothing before */
	char *draft;	   /* where it starts if there is an earlier recording; else NULL */
	const char *old;   /* NAME.old */
	const char *aside; /* where the earlier NAME.old waits; or NULL */
	bool in_place;
};

/* `destination` is zeroed. For a named pipe this waits for a reader. */
MUST_CHECK enum sift_status destination_open(struct destination *destination, const char *path, struct arena *arena,
					     struct sift_error *err);
/* Gives the recording its name, and an earlier one the name NAME.old. It may be called again. */
MUST_CHECK enum sift_status destination_take_place(struct destination *destination, struct sift_error *err);
/* The recording is whole. */
void destination_commit(struct destination *destination);
/* Puts the earlier recordings back. Unless the new one is `discarded`, `path` then says where it is. */
void destination_roll_back(struct destination *destination, bool discarded);
void destination_close(struct destination *destination);
