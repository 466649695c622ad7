#include "base/io.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>

int64_t read_fully_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done)));
		if (got < 0)
			return -1;
		if (got == 0)
			break;
		done += (size_t)got;
	}
	return (int64_t)done;
}

bool write_fully(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}

bool write_fully_at(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done)));
		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}

bool user_cache_path(const char *name, char path[PATH_MAX])
{
	const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (caches && *caches == '/')
		return snprintf(path, PATH_MAX, "%s/%s", caches, name) < PATH_MAX;
	return home && *home && snprintf(path, PATH_MAX, "%s/.cache/%s", home, name) < PATH_MAX;
}

bool make_folders(const char *path)
{
	AUTO_FREE char *copy = strdup(path);
	for (char *slash = copy; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(copy, 0700) != 0 && errno != EEXIST)
			return false;
	}
	return copy;
}

void raise_open_file_limit(void)
{
	struct rlimit descriptors;
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
}

static const char *scratch_directory(void)
{
	const char *chosen = getenv("TMPDIR");
	return chosen && *chosen ? chosen : "/tmp";
}

enum sift_status fail_scratch(struct sift_error *err, const char *purpose)
{
	return fail(err, SIFT_IO, "cannot write a temporary file %s in %s: %m%s", purpose, scratch_directory(),
		    is_exhaustion(errno) ? "" : "; TMPDIR chooses another place");
}

int open_scratch_file(void)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/perfsift-XXXXXX", scratch_directory());
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

enum sift_status open_named_scratch_file(struct arena *arena, int *fd, const char **path, struct sift_error *err)
{
	*fd = open_scratch_file();
	if (*fd < 0)
		return fail_scratch(err, "for unpacking");
	*path = arena_printf(arena, "/proc/self/fd/%d", *fd);
	if (*path)
		return SIFT_OK;
	close(*fd);
	*fd = -1;
	return no_memory(err);
}
