#include "file/read/bundle.h"

#include <fcntl.h>

#include "base/io.h"
#include "file/read/decompress.h"

static bool is_file(const char *path)
{
	struct stat status;
	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool bundle_locate(struct bundle *bundle, const char *recording_path, const char *given)
{
	const char *beside = arena_printf(&bundle->arena, "%s.tar.bz2", recording_path);
	if (is_file(given))
		bundle->packed = given;
	else if (!bundle->packed && !bundle->files.count && is_file(beside))
		bundle->packed = beside;
	return beside;
}

/* The last two parts of a member's path. */
static const char *entry_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
	return before ? before + 1 : path;
}

enum sift_status bundle_take(struct bundle *bundle, struct archive_reader *archive, const char *name, struct span piece,
			     struct sift_error *err)
{
	enum { SHORTEST_ID = 16 };
	const char *entry = entry_of(name);
	size_t digits = strspn(entry, "0123456789abcdef");
	if (!piece.size || digits < SHORTEST_ID || entry[digits] != '/')
		return SIFT_OK;
	TRY_ALLOC(vec_append(&bundle->files, (struct bundled_file){ .fd = -1 }), err);
	struct bundled_file *file = &vec_last(&bundle->files);
	TRY(open_named_scratch_file(&bundle->arena, &file->fd, &file->path, err));
	uint64_t size;
	TRY(archive_copy_rest(archive, piece, file->fd, &size, err));
	file->entry = arena_string(&bundle->arena, entry);
	TRY_ALLOC(file->entry, err);
	return SIFT_OK;
}

static enum sift_status unpack_members(struct bundle *bundle, struct sift_error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = open(bundle->packed, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) != 0)
		return fail(err, SIFT_IO, "cannot open: %m");
	AUTO(chunk_pool_free) struct chunk_pool chunks = { 0 };
	AUTO(decompressor_free) struct decompressor *decompressor = NULL;
	AUTO(stream_close) struct stream stream = stream_of_range(&chunks, fd, 0, (uint64_t)status.st_size);
	AUTO(archive_close) struct archive_reader *archive = NULL;
	TRY(decompress_stream(&stream, bundle->packed, bundle->notes, &decompressor, err));
	TRY(archive_open(&stream, &archive, err));
	for (;;) {
		const char *name;
		TRY(archive_next(archive, &name, err));
		if (!name)
			return SIFT_OK;
		struct span piece;
		TRY(archive_piece(archive, &piece, err));
		TRY(bundle_take(bundle, archive, name, piece, err));
	}
}

const char *bundle_find(struct bundle *bundle, const struct build_id *id, const char *kind)
{
	if (bundle->packed && once_begin(&bundle->unpacked)) {
		struct sift_error err;
		enum sift_status status = unpack_members(bundle, &err);
		if (status == SIFT_IO || status == SIFT_NO_MEMORY)
			notes_fail(bundle->notes, status, "%s: %s", bundle->packed, err.message);
		else if (status != SIFT_OK)
			notes_add(bundle->notes, NOTE_DAMAGE, "%s: %s; symbols from it are missing", bundle->packed,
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
