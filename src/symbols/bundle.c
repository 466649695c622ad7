#include "symbols/bundle.h"

#include <sys/stat.h>

#include "base/io.h"
#include "file/archive.h"
#include "symbols/files.h"

static bool is_file(const char *path)
{
	struct stat status;
	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool bundle_locate(struct bundle *bundle, const struct recording *recording, const char *given)
{
	const char *beside = arena_printf(&bundle->arena, "%s.tar.bz2", recording->path);
	bundle->notes = recording->notes;
	if (is_file(given))
		bundle->path = given;
	else if (recording->bundle_path)
		bundle->path = recording->bundle_path;
	else if (is_file(beside))
		bundle->path = beside;
	return beside;
}

/* The last two parts of a member's path. */
static const char *entry_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
	return before ? before + 1 : path;
}

static enum sift_status store_member(struct bundle *bundle, struct archive_reader *archive, const char *name,
				     struct sift_error *err)
{
	struct span piece;
	TRY(archive_piece(archive, &piece, err));
	if (piece.size == 0)
		return SIFT_OK;

	TRY_ALLOC(vec_reserve(&bundle->files, bundle->files.count + 1), err);
	struct bundled_file *file = &bundle->files.items[bundle->files.count++];
	*file = (struct bundled_file){ .fd = -1 };
	TRY(open_named_scratch_file(&bundle->arena, &file->fd, &file->path, err));
	uint64_t size;
	TRY(archive_copy_rest(archive, piece, file->fd, &size, err));
	file->entry = arena_string(&bundle->arena, entry_of(name));
	TRY_ALLOC(file->entry, err);
	return SIFT_OK;
}

static enum sift_status unpack_members(struct bundle *bundle, struct sift_error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = open_regular_file(bundle->path, &status);
	if (fd < 0)
		return fail(err, SIFT_IO, "cannot open: %m");
	AUTO(chunk_pool_free) struct chunk_pool chunks = { 0 };
	AUTO(stream_close) struct stream stream = stream_of_range(&chunks, fd, 0, (uint64_t)status.st_size);
	AUTO(archive_close) struct archive_reader *archive = NULL;
	TRY(archive_open(&stream, &archive, err));
	for (;;) {
		const char *name;
		TRY(archive_next(archive, &name, err));
		if (!name)
			return SIFT_OK;
		TRY(store_member(bundle, archive, name, err));
	}
}

const char *bundle_find(struct bundle *bundle, const struct build_id *id, const char *kind)
{
	if (!bundle->path || !id->size)
		return NULL;
	if (once_begin(&bundle->unpacked)) {
		struct sift_error err;
		enum sift_status status = unpack_members(bundle, &err);
		if (status == SIFT_IO || status == SIFT_NO_MEMORY)
			notes_fail(bundle->notes, status, "%s: %s", bundle->path, err.message);
		else if (status != SIFT_OK)
			notes_add(bundle->notes, NOTE_DAMAGE, "%s: %s; symbols from it are missing", bundle->path,
				  err.message);
		once_end(&bundle->unpacked);
	}
	char hex[BUILD_ID_TEXT_SIZE];
	size_t length = strlen(build_id_text(id, hex));
	vec_each(file, &bundle->files)
		if (file->entry && starts_with(file->entry, hex) && file->entry[length] == '/' &&
		    same_text(file->entry + length + 1, kind))
			return file->path;
	return NULL;
}

void bundle_free(struct bundle *bundle)
{
	vec_each(file, &bundle->files)
		close_pointee(&file->fd);
	vec_free(&bundle->files);
	arena_free(&bundle->arena);
}
