#include "file/read/open.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/io.h"
#include "file/features.h"
#include "file/read/bundle.h"
#include "file/read/file_header.h"
#include "file/read/reader.h"
#include "file/read/unwrap.h"

static enum sift_status open_file(struct recording *recording, const char *path, int *fd, struct stat *status,
				  struct sift_error *err)
{
	*fd = same_text(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	if (*fd < 0)
		return fail(err, SIFT_IO, "cannot open: %m");
	TRY(reader_own(recording->reader, *fd, err));
	return fstat(*fd, status) ? fail(err, SIFT_IO, "cannot open: %m") : SIFT_OK;
}

static enum sift_status stream_of_file(struct recording *recording, const char *path, int fd, const struct stat *status,
				       struct stream *stream, struct sift_error *err)
{
	struct chunk_pool *pool = &recording->reader->chunks;
	if (!S_ISREG(status->st_mode)) {
		*stream = stream_of_pipe(pool, fd);
		return SIFT_OK;
	}
	*stream = stream_of_range(pool, fd, 0, (uint64_t)status->st_size);
	stream->watched = arena_copy(&recording->arena, &(struct watched_file){ fd, path, *status, recording->notes },
				     sizeof *stream->watched);
	TRY_ALLOC(stream->watched, err);
	return SIFT_OK;
}

/* The features of the file format lie at its end, so what comes through a pipe is stored first. */
static enum sift_status make_seekable(struct recording *recording, struct stream *stream, struct sift_error *err)
{
	int fd = open_scratch_file();
	if (fd < 0)
		return fail_scratch(err, "for what the pipe brings");
	TRY(reader_own(recording->reader, fd, err));
	while (stream->ready.size) {
		if (!write_fully(fd, stream->ready.data, stream->ready.size))
			return fail_scratch(err, "for what the pipe brings");
		stream_take(stream, stream->ready.size);
		TRY(stream_want(stream, 1, err));
	}
	stream_close(stream);
	*stream = stream_of_range(stream->pool, fd, 0, stream->offset);
	return SIFT_OK;
}

static enum sift_status open_file_format(struct recording *recording, const char *path, struct stream *stream,
					 struct sift_error *err)
{
	if (!stream->end)
		TRY(make_seekable(recording, stream, err));
	bool finished;
	TRY(file_header_read(recording, stream->fd, stream->end, &finished, err));
	if (!finished)
		notes_add(recording->notes, NOTE_DAMAGE,
			  "%s: offset 0x30: the data size is 0, so the recorder did not finish; its last records and "
			  "header features such as event names and build ids are missing",
			  path);
	uint64_t promised_end = finished ? recording->data_offset + recording->data_size : 0;
	struct stream data = stream_of_range(stream->pool, stream->fd, recording->data_offset,
					     finished ? MIN(promised_end, stream->end) : stream->end);
	data.watched = stream->watched;
	return reader_add_part(recording, path, &data, promised_end, err);
}

static enum sift_status open_pipe_format(struct recording *recording, const char *path, struct stream *stream,
					 struct sift_error *err)
{
	recording->piped = true;
	if (!stream->end)
		recording->reader->live_fd = stream->fd;
	stream_take(stream, PIPE_HEADER_SIZE);
	TRY(reader_add_part(recording, path, stream, 0, err));
	TRY(reader_read_ahead(recording, err));
	if (recording->events.list.count == 0)
		return fail_at(err, SIFT_CORRUPT, PIPE_HEADER_SIZE, "the recording describes no events");
	return SIFT_OK;
}

static enum sift_status open_stream(struct recording *recording, const char *path, struct stream *stream,
				    struct sift_error *err)
{
	if (!has_file_magic(stream->ready))
		return fail_at(err, SIFT_CORRUPT, 0, "not the start of a recording");
	recording->big_endian = stream->ready.data[0] == '2';
	struct cursor in = cursor_over(stream->ready, recording->big_endian);
	cursor_skip(&in, sizeof(uint64_t));
	return cursor_u64(&in) == PIPE_HEADER_SIZE ? open_pipe_format(recording, path, stream, err)
						   : open_file_format(recording, path, stream, err);
}

static enum sift_status open_wrapped(struct recording *recording, const char *path, struct stream *wrapped,
				     struct sift_error *err)
{
	AUTO(unwrapped_free) struct unwrapped files = { 0 };
	TRY(unwrap_recording(recording, wrapped, &files, err));
	AUTO(stream_close) struct stream stream = stream_of_range(wrapped->pool, files.main.fd, 0, files.main.size);
	TRY(stream_want(&stream, PIPE_HEADER_SIZE, err));
	TRY(open_stream(recording, path, &stream, err));
	vec_each(part, &files.parts) {
		struct stream records = stream_of_range(wrapped->pool, part->fd, 0, part->size);
		TRY(reader_add_part(recording, part->path, &records, 0, err));
	}
	return SIFT_OK;
}

static enum sift_status open_main_file(struct recording *recording, const char *path, int fd, const struct stat *status,
				       struct sift_error *err)
{
	if (isatty(fd))
		return fail(err, SIFT_FOREIGN, "is a terminal, not a recording");
	recording->status = *status;
	AUTO(stream_close) struct stream stream = { 0 };
	TRY(stream_of_file(recording, path, fd, status, &stream, err));
	TRY(stream_want(&stream, PIPE_HEADER_SIZE, err));
	if (stream.ready.size == 0)
		return fail(err, SIFT_FOREIGN, "is empty");
	TRY(decompress_stream(&stream, path, recording->notes, &recording->reader->decompressor, err));
	TRY(stream_want(&stream, PIPE_HEADER_SIZE, err));
	return has_file_magic(stream.ready) ? open_stream(recording, path, &stream, err)
					    : open_wrapped(recording, path, &stream, err);
}

static enum sift_status add_thread_file(struct recording *recording, const char *path, int fd,
					const struct stat *status, struct sift_error *err)
{
	struct stream stream;
	TRY(stream_of_file(recording, path, fd, status, &stream, err));
	return reader_add_part(recording, path, &stream, 0, err);
}

static enum sift_status add_thread_files(struct recording *recording, struct sift_error *err)
{
	AUTO(close_directory) DIR *directory = opendir(recording->path);
	if (!directory)
		return fail(err, SIFT_IO, "cannot list: %m");
	for (const struct dirent *entry; (entry = readdir(directory));) {
		struct stat status;
		if (!is_thread_file_name(entry->d_name) || (fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
							    (!S_ISREG(status.st_mode) || status.st_size == 0)))
			continue;
		const char *path = arena_printf(&recording->arena, "%s/%s", recording->path, entry->d_name);
		TRY_ALLOC(path, err);
		int fd;
		if (open_file(recording, path, &fd, &status, err) == SIFT_OK)
			TRY(add_thread_file(recording, path, fd, &status, err));
		else if (is_exhaustion(errno))
			return fail(err, SIFT_IO, "cannot open %s: %m", path);
		else
			notes_count(recording->notes, NOTE_DAMAGE, "%s: %s; its records are missing", path,
				    err->message);
	}
	return SIFT_OK;
}

static enum sift_status open_directory(struct recording *recording, struct sift_error *err)
{
	const char *path = arena_printf(&recording->arena, "%s/data", recording->path);
	const char *kallsyms = arena_printf(&recording->arena, "%s/kcore_dir/kallsyms", recording->path);
	TRY_ALLOC(path && kallsyms, err);
	if (access(path, F_OK) && is_absence(errno))
		return fail(err, SIFT_FOREIGN, "is a directory without the file `data`, so not a recording");
	if (access(kallsyms, F_OK) == 0)
		recording->kallsyms_path = kallsyms;
	int fd;
	struct stat status;
	TRY(open_file(recording, path, &fd, &status, err));
	TRY(open_main_file(recording, path, fd, &status, err));
	return add_thread_files(recording, err);
}

static enum sift_status open_path(struct recording *recording, const char *path, struct sift_error *err)
{
	recording->path = arena_string(&recording->arena, path);
	recording->reader = arena_new(&recording->arena, struct reader);
	recording->bundle = arena_new(&recording->arena, struct bundle);
	TRY_ALLOC(recording->path && recording->reader && recording->bundle, err);
	recording->bundle->notes = recording->notes;
	recording->reader->live_fd = -1;
	int fd;
	struct stat status;
	TRY(open_file(recording, path, &fd, &status, err));
	if (S_ISDIR(status.st_mode))
		return open_directory(recording, err);
	TRY(open_main_file(recording, recording->path, fd, &status, err));
	if (has_feature(recording, FEATURE_DIR_FORMAT) && recording->reader->parts.count == 1)
		notes_add(recording->notes, NOTE_DAMAGE,
			  "%s: is only the first file of a --threads recording; name its directory to read the samples",
			  recording->path);
	return SIFT_OK;
}

enum sift_status recording_open(const char *path, struct notes *notes, struct recording **opened,
				struct sift_error *err)
{
	struct recording *recording = calloc(1, sizeof *recording);
	TRY_ALLOC(recording, err);
	recording->notes = notes;
	enum sift_status status = open_path(recording, path, err);
	if (status != SIFT_OK) {
		if (!starts_with(err->message, path) || err->message[strlen(path)] != ':')
			error_prefix(err, path);
		recording_close(TAKE(recording));
	}
	*opened = recording;
	return status;
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->reader)
		reader_free(recording->reader);
	if (recording->bundle)
		bundle_free(recording->bundle);
	events_free(&recording->events);
	vec_free(&recording->build_ids);
	vec_free(&recording->part_paths);
	arena_free(&recording->arena);
	free(recording);
}
