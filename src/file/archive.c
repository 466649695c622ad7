#include "file/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/io.h"
#include "base/library.h"
#include "file/limits.h"

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
	X(archive_read_new) X(archive_read_free) X(archive_read_open) X(archive_error_string) \
	X(archive_read_support_filter_gzip) X(archive_read_support_filter_xz) X(archive_read_support_filter_zstd) \
	X(archive_read_support_filter_bzip2) X(archive_read_support_format_tar) X(archive_read_support_format_raw) \
	X(archive_read_next_header) X(archive_read_data) X(archive_filter_count) X(archive_filter_bytes) \
	X(archive_format) X(archive_entry_pathname) X(archive_entry_filetype)
/* clang-format on */

struct archive_library {
	ARCHIVE_FUNCTIONS(LIBRARY_MEMBER)
};

struct archive_reader {
	struct archive_library call;
	struct archive *archive;
	struct stream *input;
	/* Small, because libarchive drops the whole of a read that meets a cut. */
	uint8_t piece[16384];
};

static la_ssize_t supply(struct archive *archive, void *context, const void **buffer)
{
	(void)archive;
	struct stream *input = context;
	struct sift_error ignored;
	if (stream_want(input, 1, &ignored) != SIFT_OK)
		return -1;
	struct span bytes = input->ready;
	stream_take(input, bytes.size);
	*buffer = bytes.data;
	return (la_ssize_t)bytes.size;
}

static enum sift_status damaged(struct archive_reader *reader, struct sift_error *err)
{
	const char *cause = reader->call.archive_error_string(reader->archive);
	uint64_t offset = (uint64_t)MAX(reader->call.archive_filter_bytes(reader->archive, -1), 0);
	return fail_at(err, SIFT_CORRUPT, offset, "cannot unpack: %s", cause ? cause : "damaged data");
}

enum sift_status archive_open(struct stream *input, struct archive_reader **opened, struct sift_error *err)
{
	AUTO(archive_close) struct archive_reader *reader = calloc(1, sizeof *reader);
	TRY_ALLOC(reader, err);
	const struct archive_library *call = &reader->call;
	TRY(library_load("libarchive.so.13", "libarchive13 if this is a compressed or a tar file",
			 ARCHIVE_FUNCTIONS(LIBRARY_NAME), &reader->call, err));
	reader->input = input;
	reader->archive = call->archive_read_new();
	TRY_ALLOC(reader->archive, err);
	call->archive_read_support_filter_gzip(reader->archive);
	call->archive_read_support_filter_xz(reader->archive);
	call->archive_read_support_filter_zstd(reader->archive);
	call->archive_read_support_filter_bzip2(reader->archive);
	call->archive_read_support_format_tar(reader->archive);
	call->archive_read_support_format_raw(reader->archive);
	if (call->archive_read_open(reader->archive, input, NULL, supply, NULL) < ARCHIVE_WARN)
		return damaged(reader, err);
	*opened = TAKE(reader);
	return SIFT_OK;
}

void archive_close(struct archive_reader **reader)
{
	if (*reader && (*reader)->archive)
		(*reader)->call.archive_read_free((*reader)->archive);
	free(TAKE(*reader));
}

enum sift_status archive_next(struct archive_reader *reader, const char **path, struct sift_error *err)
{
	const struct archive_library *call = &reader->call;
	*path = NULL;
	while (!*path) {
		struct archive_entry *entry;
		int result = call->archive_read_next_header(reader->archive, &entry);
		if (result == ARCHIVE_EOF)
			break;
		if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY)
			return damaged(reader, err);
		if (call->archive_format(reader->archive) == ARCHIVE_FORMAT_RAW &&
		    call->archive_filter_count(reader->archive) == 1)
			return fail(err, SIFT_FOREIGN, "is neither compressed nor a tar file");
		if (call->archive_entry_filetype(entry) == AE_IFREG)
			*path = call->archive_entry_pathname(entry);
	}
	return SIFT_OK;
}

enum sift_status archive_piece(struct archive_reader *reader, struct span *piece, struct sift_error *err)
{
	la_ssize_t size = reader->call.archive_read_data(reader->archive, reader->piece, sizeof reader->piece);
	if (size < 0)
		return damaged(reader, err);
	*piece = (struct span){ reader->piece, (size_t)size };
	return SIFT_OK;
}

enum sift_status archive_copy_rest(struct archive_reader *reader, struct span piece, int fd, uint64_t *size,
				   struct sift_error *err)
{
	for (*size = 0; piece.size;) {
		if (expands_too_much((uint64_t)reader->call.archive_filter_bytes(reader->archive, -1), *size))
			return fail(err, SIFT_UNSUPPORTED, EXPANSION_PROBLEM);
		if (!write_fully(fd, piece.data, piece.size))
			return fail_scratch(err, "for unpacking");
		*size += piece.size;
		TRY(archive_piece(reader, &piece, err));
	}
	return SIFT_OK;
}
