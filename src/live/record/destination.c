#include "live/record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/io.h"

enum { PRIVATE = 0600, PRIVATE_FOLDER = 0700 };

static bool holds_only_recording(const char *path)
{
	AUTO(close_directory) DIR *directory = opendir(path);
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (fnmatch("@(.|..|data|data.+([0-9])|kcore_dir)", entry->d_name, FNM_EXTMATCH) != 0)
			return false;
	return directory && faccessat(dirfd(directory), "data", F_OK, 0) == 0;
}

static bool is_replaceable(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 && (!S_ISDIR(status.st_mode) || holds_only_recording(path));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

void remove_recording(const char *path)
{
	if (is_replaceable(path))
		nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int destination_add_file(const struct destination *destination, const char *name)
{
	return openat(destination->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);
}

static int open_folder(struct destination *destination, const char *path)
{
	destination->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return destination->folder >= 0 ? destination_add_file(destination, "data") : -1;
}

static int open_draft(struct destination *destination, bool is_directory, struct arena *arena)
{
	destination->draft = arena_printf(arena, "%s.XXXXXX", destination->path);
	destination->old = arena_printf(arena, "%s.old", destination->path);
	if (!destination->draft || !destination->old)
		return -1;
	int fd = !is_directory		       ? mkostemp(destination->draft, O_CLOEXEC)
		 : mkdtemp(destination->draft) ? open_folder(destination, destination->draft)
					       : -1;
	if (fd >= 0 && is_replaceable(destination->old))
		destination->aside = arena_printf(arena, "%s.old", destination->draft);
	return fd;
}

static int open_path(struct destination *destination, bool is_directory, struct arena *arena)
{
	const char *path = destination->path;
	struct stat status;
	destination->created = stat(path, &status) != 0;
	if (destination->created && is_directory)
		return mkdir(path, PRIVATE_FOLDER) == 0 ? open_folder(destination, path) : -1;
	if (!destination->created &&
	    (S_ISDIR(status.st_mode) ? holds_only_recording(path)
				     : S_ISREG(status.st_mode) && (status.st_size || is_directory)))
		return open_draft(destination, is_directory, arena);
	destination->piped = !destination->created && !S_ISREG(status.st_mode);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE);
	if (fd >= 0 && !destination->piped)
		(void)fchmod(fd, PRIVATE);
	return fd;
}

enum sift_status destination_open(struct destination *destination, const char *path, bool is_directory,
				  struct arena *arena, struct sift_error *err)
{
	destination->path = path;
	destination->folder = -1;
	destination->piped = same_text(path, "-");
	destination->fd = destination->piped ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
					     : open_path(destination, is_directory, arena);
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
		remove_recording(destination->aside);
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
		remove_recording(destination->path);
	else if (discarded)
		(void)!ftruncate(destination->fd, 0);
}

/* perf's form, to a hundredth of a second. A name that is taken gives way to the next. */
enum sift_status destination_add_timestamp(struct destination *destination, struct arena *arena, struct sift_error *err)
{
	for (uint64_t hundredths = read_clock(CLOCK_REALTIME) / 10000000;; hundredths++) {
		char date[32];
		strftime(date, sizeof date, "%Y%m%d%H%M%S",
			 localtime_r(&(time_t){ (time_t)(hundredths / 100) }, &(struct tm){ 0 }));
		const char *name =
			arena_printf(arena, "%s.%s%02u", destination->path, date, (uint32_t)(hundredths % 100));
		TRY_ALLOC(name, err);
		if (access(name, F_OK) == 0)
			continue;
		if (rename(destination->path, name) != 0)
			return fail(err, SIFT_IO, "cannot rename the recording to %s: %m", name);
		destination->path = name;
		return SIFT_OK;
	}
}

void destination_close(struct destination *destination)
{
	if (destination->opened)
		close(destination->fd);
	if (destination->path)
		close_pointee(&destination->folder);
}
