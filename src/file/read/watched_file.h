/* A file that another program may write to while it is read. What is read after that must not pass for the old file. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/notes.h"

struct watched_file {
	int fd;
	const char *path;
	struct stat status; /* as it was opened */
	struct notes *notes;
	bool may_grow; /* its recorder may still be at work */
	atomic_bool noted, overwritten;
};

/* To be asked after each read: whether those bytes can be used. A change is noted as damage. NULL is always intact. */
bool file_is_intact(struct watched_file *file, uint64_t offset);
