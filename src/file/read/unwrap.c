#include "file/read/unwrap.h"

#include "base/io.h"
#include "file/limits.h"
#include "file/read/archive.h"
#include "file/read/bundle.h"
#include "file/read/reader.h"

static enum sift_status store_member(struct recording *recording, struct archive_reader *archive, const char *name,
				     struct span first_piece, struct unwrapped_file *file, struct sift_error *err)
{
	file->path = arena_printf(&recording->arena, "%s(%s)", recording->path, name);
	TRY_ALLOC(file->path, err);
	TRY(open_named_scratch_file(&recording->arena, &file->fd, &file->stored_path, err));
	TRY(reader_own(recording->reader, file->fd, err));
	return archive_copy_rest(archive, first_piece, file->fd, &file->size, err);
}

static enum sift_status take_member(struct recording *recording, struct archive_reader *archive, const char *path,
				    struct unwrapped *files, struct sift_error *err)
{
	struct unwrapped_file companion;
	struct span piece;
	TRY(archive_piece(archive, &piece, err));
	if (has_file_magic(piece)) {
		if (!files->main.size)
			return store_member(recording, archive, path, piece, &files->main, err);
		notes_count(recording->notes, NOTE_WARNING, "%s: only the first recording in it is read, not %s",
			    recording->path, path);
	} else if (is_thread_file_name(basename(path)) && files->parts.count < MAX_PARTS) {
		TRY_ALLOC(vec_extend_to(&files->parts, files->parts.count + 1), err);
		return store_member(recording, archive, path, piece, &vec_last(&files->parts), err);
	} else if (!recording->kallsyms_path && ends_with(path, "kcore_dir/kallsyms")) {
		TRY(store_member(recording, archive, path, piece, &companion, err));
		recording->kallsyms_path = companion.stored_path;
	} else if (!recording->bundle->packed && ends_with(path, ".tar.bz2")) {
		TRY(store_member(recording, archive, path, piece, &companion, err));
		recording->bundle->packed = companion.stored_path;
	} else {
		return bundle_take(recording->bundle, archive, path, piece, err);
	}
	return SIFT_OK;
}

static enum sift_status take_members(struct recording *recording, struct stream *wrapped, struct unwrapped *files,
				     struct sift_error *err)
{
	AUTO(archive_close) struct archive_reader *archive = NULL;
	TRY(archive_open(wrapped, &archive, err));
	for (;;) {
		const char *path;
		TRY(archive_next(archive, &path, err));
		if (!path)
			return SIFT_OK;
		TRY(take_member(recording, archive, path, files, err));
	}
}

enum sift_status unwrap_recording(struct recording *recording, struct stream *wrapped, struct unwrapped *files,
				  struct sift_error *err)
{
	enum sift_status status = take_members(recording, wrapped, files, err);
	if (status == SIFT_CORRUPT && files->main.size) {
		notes_add(recording->notes, NOTE_DAMAGE, "%s: %s; the rest is missing", recording->path, err->message);
		return SIFT_OK;
	}
	if (status == SIFT_FOREIGN || (status == SIFT_OK && !files->main.size))
		return fail(err, SIFT_FOREIGN, "is not a perf.data recording, nor an archive that holds one");
	return status;
}

void unwrapped_free(struct unwrapped *files)
{
	vec_free(&files->parts);
}
