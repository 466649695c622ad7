#include "symbols/live_process.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "base/io.h"

static bool is_mapped(const struct image *image, const struct mmap_record *map)
{
	if (map->build_id.size)
		return build_id_equal(&map->build_id, &image->build_id);
	/* Stacked file systems show one device in a map and another in stat(). */
	return map->inode && image_status(image)->st_ino == map->inode;
}

struct image *open_mapped_image(const char *root, const struct mmap_record *map, struct notes *notes)
{
	char paths[4][PATH_MAX];
	int length = undeleted_length(map->path), cause = ENOENT;
	snprintf(paths[0], PATH_MAX, "%s/proc/%d/root%.*s", root, map->pid, length, map->path);
	snprintf(paths[1], PATH_MAX, "%s/proc/%d/exe", root, map->pid);
	snprintf(paths[2], PATH_MAX, "%s%.*s", root, length, map->path);
	/* This always serves, but takes CAP_CHECKPOINT_RESTORE and a map that has not been split since. */
	snprintf(paths[3], PATH_MAX, "%s/proc/%d/map_files/%" PRIx64 "-%" PRIx64, root, map->pid, map->start,
		 map->start + map->length);
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct image *image = image_open_held(paths[i], notes);
		if (image && is_mapped(image, map))
			return image;
		if (!image && (i == 0 || is_exhaustion(errno)))
			cause = errno;
		image_close(image);
	}
	errno = cause;
	return NULL;
}

static struct blob read_process_file(const char *root, int32_t pid, const char *name)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/proc/%d/%s", root, pid, name);
	return read_regular_file(path);
}

int32_t own_process_id(const char *root, int32_t pid)
{
	AUTO_BLOB struct blob status = read_process_file(root, pid, "status");
	struct line_reader lines = lines_of(status);
	for (const char *line; (line = next_line(&lines));)
		if (starts_with(line, "NStgid:\t"))
			return (int32_t)strtol(strrchr(line, '\t'), NULL, 10);
	return pid;
}

bool process_predates(int32_t pid, int64_t time)
{
	enum { FIELDS_BEFORE_START = 20 }; /* after the name */
	AUTO_BLOB struct blob stat = read_process_file("", pid, "stat");
	const char *at = stat.data ? strrchr((const char *)stat.data, ')') : NULL;
	for (uint32_t field = 0; at && field < FIELDS_BEFORE_START; field++)
		at = strchr(at + 1, ' ');
	struct timespec now, uptime;
	if (!at || clock_gettime(CLOCK_REALTIME, &now) || clock_gettime(CLOCK_BOOTTIME, &uptime))
		return false;
	/* Each of the three is rounded down to a second. */
	return now.tv_sec - uptime.tv_sec + strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK) <= time + 1;
}
