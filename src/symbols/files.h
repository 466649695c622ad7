/* Reading the files that a recording names. A path may lead anywhere, so nothing here opens a device or waits. */
#pragma once

#include <sys/stat.h>

#include "base/util.h"

/* The most that one file read whole, or one section, may hold after decompression. */
#define MAX_UNPACKED_SIZE MIN(UINT64_C(4) << 30, SIZE_MAX / 2)

/* Bytes from malloc(), followed by a NUL. `data` is NULL if there are none. */
struct blob {
	uint8_t *data;
	size_t size;
};

#define AUTO_BLOB AUTO_FREE

static inline struct span blob_span(struct blob blob)
{
	return (struct span){ blob.data, blob.size };
}

static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && slash[1] ? slash + 1 : path;
}

static inline bool is_jitdump_path(const char *path)
{
	return starts_with(base_name(path), "jit-") && ends_with(path, ".dump");
}

/* Without the last slash. */
static inline int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (int)(slash - path) : 0;
}

/* On failure these give -1 or no data, and errno says why: ENOEXEC if the path leads to another kind of file. */
int open_regular_file(const char *path, struct stat *status);
struct blob read_regular_file(const char *path);
/* For a path that the user gave, which may also be a pipe. */
struct blob read_file_or_pipe(const char *path);

/* Decompresses xz, gzip, zlib or zstd data of unknown size. On failure errno is ENOMEM or ENOEXEC. */
struct blob unpack(struct span packed);
/* The same into a buffer, which the data must fill exactly. */
bool unpack_into(struct span packed, uint8_t *buffer, size_t size);

/* Why the bytes are no text of lines, as words to follow the file's name; or NULL. Ask before lines_of(). */
const char *flaw_of_text(struct blob text);

static inline bool ends_in_a_line(struct blob text)
{
	return text.size && text.data[text.size - 1] != '\n' && text.data[text.size - 1] != '\r';
}

/* Walks the lines of a text, whatever their endings, and ends each with a NUL in place. */
struct line_reader {
	char *at, *end;
	char ending;
};

struct line_reader lines_of(struct blob text);
/* The next line that is not blank, without blanks at either end; or NULL. */
char *next_line(struct line_reader *lines);
/* Takes a hex number, with or without 0x, and the blanks that must follow it. */
bool take_hex_field(char **text, uint64_t *value);
