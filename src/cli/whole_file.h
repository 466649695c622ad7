/*
 * An output file that appears whole or not at all. The text goes to a hidden file beside it, which takes its name at
 * the end, or is removed after a failure or a signal. A device or a pipe is written directly. One at a time.
 */
#pragma once

#include <sys/stat.h>

#include "base/out.h"

struct whole_file {
	struct out out;
	const char *path; /* as the user gave it; NULL while none is open */
	char *target;	  /* where its links lead; NULL if it is written directly */
	mode_t mode;
};

/* `file` is zeroed. A path of "-" means standard output. */
MUST_CHECK enum sift_status whole_file_open(struct whole_file *file, const char *path, struct sift_error *err);
/* Lets no one read it who may not read this file, which it is made from. What a pipe brings is private. */
void whole_file_share_like(struct whole_file *file, const struct stat *source);
MUST_CHECK enum sift_status whole_file_commit(struct whole_file *file, struct sift_error *err);
/* Whatever is not committed is thrown away. */
void whole_file_close(struct whole_file *file);
/* The same for the one that is open, if any, when the program must end at once. It takes no lock and no memory. */
void whole_file_remove_draft(void);
