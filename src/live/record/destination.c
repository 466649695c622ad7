#include "live/record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum { PRIVATE = 0600 };

static int open_path(struct destination *destination, struct arena *arena)
{
	const char *path = destination->path;
	struct stat status;
	destination->created = stat(path, &status) != 0;
	destination->piped = !destination->created && !S_ISREG(status.st_mode);
	if (destination->created || destination->piped || !status.st_size) {
		int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE);
		if (fd >= 0 && !destination->piped)
			(void)fchmod(fd, PRIVATE);
		return fd;
	}
	destination->draft = arena_printf(arena, "%s.XXXXXX", path);
	destination->old = arena_printf(arena, "%s.old", path);
	int fd = destination->draft && destination->old ? mkostemp(destination->draft, O_CLOEXEC) : -1;
	if (fd >= 0 && lstat(destination->old, &status) == 0 && !S_ISDIR(status.st_mode))
		destination->aside = arena_printf(arena, "%s.old", destination->draft);
	return fd;
}

enum sift_status destination_open(struct destination *destination, const char *path, struct arena *arena,
				  struct sift_error *err)
{
	destination->path = path;
	destination->piped = same_text(path, "-");
	destination->fd = destination->piped ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_path(destination, arena);
	destination->opened = destination->fd >= 0;
	if (!destination->opened)
		return fail(err, SIFT_IO, "cannot write %s: %m", path);
	return isatty(destination->fd) ? fail(err, SIFT_INVALID, "a recording is not text; send it to a file or a pipe")
				       : SIFT_OK;
}

/* Undoes the moves that filled the places from `first` to before `end`. */
static void move_back(const char *const places[4], size_t first, size_t end)
{
	for (size_t i = end; i > first; i--)
		rename(places[i - 1], places[i]);
}

enum sift_status destination_take_place(struct destination *destination, struct sift_error *err)
{
	const char *const places[] = { destination->aside, destination->old, destination->path, destination->draft };
	size_t first = !destination->aside;
	for (size_t i = first; destination->draft && !destination->in_place && i + 1 < COUNT_OF(places); i++) {
		if (rename(places[i + 1], places[i]) == 0)
			continue;
		error_set(err, "cannot keep the earlier recording as %s: %m", destination->old);
		move_back(places, first, i);
		return SIFT_IO;
	}
	destination->in_place = true;
	return SIFT_OK;
}

void destination_commit(struct destination *destination)
{
	if (destination->aside)
		unlink(destination->aside);
}

void destination_roll_back(struct destination *destination, bool discarded)
{
	const char *const places[] = { destination->aside, destination->old, destination->path, destination->draft };
	if (!destination->opened || destination->piped)
		return;
	if (destination->draft && destination->in_place)
		move_back(places, !destination->aside, COUNT_OF(places) - 1);
	destination->path = destination->draft ?: destination->path;
	if (discarded && (destination->draft || destination->created))
		unlink(destination->path);
	else if (discarded)
		(void)!ftruncate(destination->fd, 0);
}

void destination_close(struct destination *destination)
{
	if (destination->opened)
		close(destination->fd);
}
