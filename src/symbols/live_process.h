/*
 * The files of a process that still runs. It may see other files than we do, as in a container or a chroot, and keeps
 * those that were deleted or replaced. `root` is put before /proc: "" for this host's own.
 */
#pragma once

#include "file/sideband.h"
#include "symbols/elf/image.h"

/*
 * The ELF file behind a map, as its build id or else its inode shows. The image holds it open. NULL, with errno, if it
 * cannot be reached.
 */
struct image *open_mapped_image(const char *root, const struct mmap_record *map, struct notes *notes);
/* The id that the process knows itself by, which is another in a namespace of its own. */
int32_t own_process_id(const char *root, int32_t pid);
/* Whether the process that has this id now was running at that time, in seconds since 1970. */
bool process_predates(int32_t pid, int64_t time);

/* Without the mark that the kernel adds to the path of a deleted file. */
static inline int undeleted_length(const char *path)
{
	static const char mark[] = " (deleted)";
	return (int)(strlen(path) - (ends_with(path, mark) ? strlen(mark) : 0));
}
