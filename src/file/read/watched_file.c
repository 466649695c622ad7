#include "file/read/watched_file.h"

#include <inttypes.h>

#include "base/io.h"

bool file_is_intact(struct watched_file *file, uint64_t offset)
{
	struct stat now;
	if (!file)
		return true;
	if (file->overwritten || fstat(file->fd, &now) != 0 || is_unchanged(&file->status, &now))
		return !file->overwritten;
	file->overwritten = !file->may_grow || now.st_size <= file->status.st_size;
	if (file->overwritten)
		notes_add(file->notes, NOTE_DAMAGE,
			  "%s: offset %#" PRIx64 ": the file changed while it was being read; the rest is missing",
			  file->path, offset);
	else if (!file->noted)
		notes_add(file->notes, NOTE_DAMAGE, "%s grew while it was being read; the new part is missing",
			  file->path);
	file->noted = true;
	return !file->overwritten;
}
