#include "file/read/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/io.h"
#include "base/library.h"

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
	X(archive_read_new) X(archive_read_free) X(archive_read_open) X(archive_error_string) X(archive_errno) \
	X(archive_read_support_format_tar) X(archive_read_next_header) X(archive_read_data_block) \
	X(archive_entry_pathname) X(archive_entry_filetype)
/* clang-format on */

enum { TAR_BLOCK = 512, TAR_MAGIC_OFFSET = 257 };

struct archive_library {
	ARCHIVE_FUNCTIONS(LIBRARY_MEMBER)
};

struct archive_reader {
	struct archive_library call;
	struct archive *archive;
	struct stream *input;
	enum sift_status input_status;
	struct sift_error input_error;
	la_int64_t piece_offset; /* in its member, which may have holes */
};

/* In whole blocks, so that a member's first piece is enough to tell what it is. */
static la_ssize_t supply(struct archive *archive, void *context, const void **buffer)
{
	(void)archive;
	struct archive_reader *reader = context;
	reader->input_status = stream_want(reader->input, TAR_BLOCK, &reader->input_error);
	if (reader->input_status != SIFT_OK)
		return -1;
	struct span bytes = reader->input->ready;
	if (bytes.size > TAR_BLOCK)
		bytes.size -= bytes.size % TAR_BLOCK;
	stream_take(reader->input, bytes.size);
	*buffer = bytes.data;
	return (la_ssize_t)bytes.size;
}

static enum sift_status explain(struct archive_reader *reader, struct sift_error *err)
{
	if (reader->input_status != SIFT_OK) {
		*err = reader->input_error;
		return reader->input_status;
	}
	TRY_ALLOC(reader->call.archive_errno(reader->archive) != ENOMEM, err);
	const char *cause = reader->call.archive_error_string(reader->archive);
	return fail_at(err, SIFT_CORRUPT, reader->input->offset, "cannot unpack: %s", cause ? cause : "damaged data");
}

enum sift_status archive_open(struct stream *input, struct archive_reader **opened, struct sift_error *err)
{
	TRY(stream_want(input, TAR_BLOCK, err));
	if (input->ready.size < TAR_BLOCK ||
	    memcmp(input->ready.data + TAR_MAGIC_OFFSET, "ustar", strlen("ustar")) != 0)
		return fail(err, SIFT_FOREIGN, "is not a tar file");
	AUTO(archive_close) struct archive_reader *reader = calloc(1, sizeof *reader);
	TRY_ALLOC(reader, err);
	const struct archive_library *call = &reader->call;
	TRY(library_load(ARCHIVE_LIBRARY, ARCHIVE_PACKAGE, ARCHIVE_FUNCTIONS(LIBRARY_NAME), &reader->call, err));
	reader->input = input;
	reader->archive = call->archive_read_new();
	TRY_ALLOC(reader->archive, err);
	call->archive_read_support_format_tar(reader->archive);
	if (call->archive_read_open(reader->archive, reader, NULL, supply, NULL) < ARCHIVE_WARN)
		return explain(reader, err);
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
			return explain(reader, err);
		if (call->archive_entry_filetype(entry) == AE_IFREG)
			*path = call->archive_entry_pathname(entry);
	}
	return SIFT_OK;
}

enum sift_status archive_piece(struct archive_reader *reader, struct span *piece, struct sift_error *err)
{
	const void *data = NULL;
	size_t size = 0;
	if (reader->call.archive_read_data_block(reader->archive, &data, &size, &reader->piece_offset) < ARCHIVE_WARN)
		return explain(reader, err);
	*piece = (struct span){ data, size };
	return SIFT_OK;
}

enum sift_status archive_copy_rest(struct archive_reader *reader, struct span piece, int fd, uint64_t *size,
				   struct sift_error *err)
{
	for (*size = 0; piece.size;) {
		if (lseek(fd, reader->piece_offset, SEEK_SET) < 0 || !write_fully(fd, piece.data, piece.size))
			return fail_scratch(err, "for unpacking");
		*size = (uint64_t)reader->piece_offset + piece.size;
		TRY(archive_piece(reader, &piece, err));
	}
	*size = MAX(*size, (uint64_t)reader->piece_offset);
	return ftruncate(fd, (off_t)*size) == 0 ? SIFT_OK : fail_scratch(err, "for unpacking");
}
