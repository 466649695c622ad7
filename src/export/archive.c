#include "export/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/io.h"
#include "base/library.h"
#include "file/read/archive.h"
#include "file/read/reader.h"
#include "symbols/files.h"

/* clang-format off */
#define WRITER_FUNCTIONS(X) \
	X(archive_write_new) X(archive_write_free) X(archive_write_open) X(archive_write_close) X(archive_error_string) \
	X(archive_write_add_filter_by_name)  X(archive_write_set_format_gnutar) \
	X(archive_write_set_bytes_in_last_block) X(archive_write_header) X(archive_write_data) X(archive_entry_new) \
	X(archive_entry_free) X(archive_entry_set_pathname) X(archive_entry_set_symlink) X(archive_entry_set_mode) \
	X(archive_entry_set_size) X(archive_entry_set_mtime)
/* clang-format on */

enum { PIECE_SIZE = 256 * 1024 };

struct writer_library {
	WRITER_FUNCTIONS(LIBRARY_MEMBER)
};

struct tar {
	struct writer_library call;
	struct archive *archive;
	time_t time;
	struct interner names; /* that have been written */
	struct arena arena;
	uint8_t *piece;
};

static void tar_free(struct tar *tar)
{
	if (tar->archive)
		tar->call.archive_write_free(tar->archive);
	interner_free(&tar->names);
	arena_free(&tar->arena);
}

static enum sift_status check(const struct tar *tar, int64_t result, struct sift_error *err)
{
	return result >= ARCHIVE_WARN && result != -1 ? SIFT_OK
						      : fail(err, SIFT_IO, "cannot write the archive: %s",
							     tar->call.archive_error_string(tar->archive) ?: "");
}

static la_ssize_t pass_on(struct archive *archive, void *out, const void *data, size_t size)
{
	(void)archive;
	out_bytes(out, data, size);
	return ((struct out *)out)->failure ? -1 : (la_ssize_t)size;
}

static enum sift_status tar_open(struct tar *tar, struct out *out, const char *name, struct sift_error *err)
{
	static const struct {
		const char *ending, *filter;
	} kinds[] = { { ".tar.bz2", "bzip2" }, { ".tar.zst", "zstd" }, { ".tar.gz", "gzip" },
		      { ".tgz", "gzip" },      { ".tar.xz", "xz" },    { ".tar" } };
	size_t kind = 0;
	while (kind < COUNT_OF(kinds) && !ends_with(same_text(name, "-") ? ".tar.zst" : name, kinds[kind].ending))
		kind++;
	if (kind == COUNT_OF(kinds))
		return fail(err, SIFT_INVALID,
			    "an archive's name ends in .tar.zst, .tar.bz2, .tar.gz, .tar.xz or .tar");
	const struct writer_library *call = &tar->call;
	TRY(library_load(ARCHIVE_LIBRARY, ARCHIVE_PACKAGE, WRITER_FUNCTIONS(LIBRARY_NAME), &tar->call, err));
	tar->archive = call->archive_write_new();
	tar->piece = arena_alloc(&tar->arena, PIECE_SIZE);
	TRY_ALLOC(tar->archive && tar->piece, err);
	if (kinds[kind].filter)
		TRY(check(tar, call->archive_write_add_filter_by_name(tar->archive, kinds[kind].filter), err));
	call->archive_write_set_format_gnutar(tar->archive);
	call->archive_write_set_bytes_in_last_block(tar->archive, 1);
	return check(tar, call->archive_write_open(tar->archive, out, NULL, pass_on, NULL), err);
}

/* Of a link if there is a target. `is_new` is false, and nothing is written, if the name has been before. */
static enum sift_status put_header(struct tar *tar, const char *name, const char *target, uint64_t size, bool *is_new,
				   struct sift_error *err)
{
	const struct writer_library *call = &tar->call;
	size_t before = tar->names.entries.count;
	TRY_ALLOC(name && intern_string(&tar->names, name), err);
	if (!(*is_new = tar->names.entries.count > before))
		return SIFT_OK;
	struct archive_entry *entry = call->archive_entry_new();
	TRY_ALLOC(entry, err);
	call->archive_entry_set_pathname(entry, name);
	call->archive_entry_set_symlink(entry, target);
	call->archive_entry_set_mode(entry, target ? AE_IFLNK | 0777 : AE_IFREG | 0600);
	call->archive_entry_set_size(entry, (la_int64_t)size);
	call->archive_entry_set_mtime(entry, tar->time, 0);
	int result = call->archive_write_header(tar->archive, entry);
	call->archive_entry_free(entry);
	return check(tar, result, err);
}

static enum sift_status put_file(struct tar *tar, const char *name, const struct cached_file *file,
				 struct sift_error *err)
{
	bool is_new;
	TRY(put_header(tar, name, NULL, file->size, &is_new, err));
	for (uint64_t done = 0, size; is_new && done < file->size; done += size) {
		size = MIN(file->size - done, PIECE_SIZE);
		errno = ENODATA;
		if (!file->bytes && read_fully_at(file->fd, tar->piece, (size_t)size, done) != (int64_t)size)
			return fail(err, SIFT_IO, "cannot read %s: %m", file->path);
		TRY(check(tar,
			  tar->call.archive_write_data(tar->archive, file->bytes ? file->bytes + done : tar->piece,
						       (size_t)size),
			  err));
	}
	return SIFT_OK;
}

static enum sift_status put_cached_file(void *context, const struct cached_file *file, struct sift_error *err)
{
	struct tar *tar = context;
	const char *folder = entry_folder(&tar->arena, file->path, &file->id);
	const char *target = folder ? arena_printf(&tar->arena, "../../%s", folder) : NULL;
	bool is_new;
	TRY_ALLOC(target, err);
	TRY(put_header(tar, entry_link(&tar->arena, &file->id), target, 0, &is_new, err));
	return put_file(tar, arena_printf(&tar->arena, "%s/%s", folder, file->kind), file, err);
}

static enum sift_status put_recording(struct tar *tar, const struct recording *recording, struct sift_error *err)
{
	vec_each(part, &recording->reader->parts) {
		struct watched_file *file = (*part)->stream.watched;
		bool in_directory = !same_text(file->path, recording->path);
		const char *name =
			in_directory ? arena_printf(&tar->arena, "perf.data/%s", base_name(file->path)) : "perf.data";
		TRY(put_file(tar, name,
			     &(struct cached_file){
				     .path = file->path, .fd = file->fd, .size = (uint64_t)file->status.st_size },
			     err));
		if (!file_is_intact(file, 0))
			return fail(err, SIFT_IO, "%s changed while it was being read", file->path);
	}
	return SIFT_OK;
}

/* Whatever a command may want a name for. */
static enum sift_status look_all_up(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	const struct sample *sample = &visit->sample;
	struct stack stack;
	(void)state, (void)text;
	for (uint32_t i = 0; i < sample->branches.count; i++) {
		struct branch branch = branch_at(&sample->branches, i);
		TRY_ALLOC(visit_frame_any_mode(visit, branch.from) && visit_frame_any_mode(visit, branch.to), err);
	}
	if (sample->addr)
		visit_place(visit, sample->addr);
	return visit_stack_without_inlines(visit, &stack, err);
}

enum sift_status write_archive(struct out *out, const char *name, const struct recording *recording,
			       struct session *session, struct sift_error *err)
{
	if (!recording->reader->parts.items[0]->stream.watched)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s is a pipe, compressed or an archive already; archive takes a plain file or directory",
			    recording->path);
	AUTO(tar_free) struct tar tar = { .time = recording->status.st_mtime };
	TRY(tar_open(&tar, out, name, err));
	TRY(session_run(session, &(struct consumer){ .sample = look_all_up }, err));
	TRY(put_recording(&tar, recording, err));
	TRY(object_store_list_used_files(session_objects(session), put_cached_file, &tar, err));
	return check(&tar, tar.call.archive_write_close(tar.archive), err);
}
