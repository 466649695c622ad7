#include "symbols/files.h"

#include <errno.h>
#include <fcntl.h>

#include "base/vec.h"

enum { READ_STEP = 1 << 16 };

static int open_without_waiting(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool is_regular(const struct stat *status)
{
	errno = ENOEXEC;
	return S_ISREG(status->st_mode);
}

int open_regular_file(const char *path, struct stat *status)
{
	/* Merely opening a device can have an effect, so look first. */
	if (stat(path, status) != 0 || !is_regular(status))
		return -1;
	int fd = open_without_waiting(path);
	if (fd >= 0 && (fstat(fd, status) != 0 || !is_regular(status))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Files under /proc and pipes do not know their size. */
static struct blob read_to_end(int fd, uint64_t expected_size)
{
	AUTO_VEC VEC(uint8_t) bytes = { 0 };
	errno = EFBIG;
	while (MAX(bytes.count, expected_size) < MAX_UNPACKED_SIZE &&
	       vec_reserve(&bytes, MAX(bytes.count, (size_t)expected_size) + READ_STEP)) {
		ssize_t got = read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count);
		if (got == 0) {
			bytes.items[bytes.count] = '\0';
			return (struct blob){ TAKE(bytes.items), bytes.count };
		}
		if (got > 0)
			bytes.count += (size_t)got;
		else if (errno != EINTR)
			break;
	}
	return (struct blob){ 0 };
}

struct blob read_regular_file(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = open_regular_file(path, &status);
	return fd < 0 ? (struct blob){ 0 } : read_to_end(fd, (uint64_t)status.st_size);
}

struct blob read_file_or_pipe(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
		return read_regular_file(path);
	AUTO_CLOSE int fd = open_without_waiting(path);
	return fd < 0 || fcntl(fd, F_SETFL, 0) != 0 ? (struct blob){ 0 } : read_to_end(fd, 0);
}

const char *flaw_of_text(struct blob text)
{
	struct span start = { text.data, MIN(text.size, 8) };
	if (!text.data)
		return NULL;
	if (strspn((const char *)text.data, " \t\r\n") == text.size)
		return "is empty";
	if (span_starts_with(start, "\x1f\x8b") || span_starts_with(start, "\x28\xb5\x2f\xfd") ||
	    span_starts_with(start, "\3757zXZ"))
		return "is compressed; unpack it";
	if (span_starts_with(start, "\177ELF"))
		return "is an ELF file, not a list of symbols";
	return memchr(start.data, 0, start.size)
		       ? "is in UTF-16 or another wide encoding, or is no text; save it as UTF-8"
		       : NULL;
}

struct line_reader lines_of(struct blob text)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	char *start = (char *)text.data;
	if (!start)
		return (struct line_reader){ 0 };
	return (struct line_reader){ start + (starts_with(start, byte_order_mark) ? strlen(byte_order_mark) : 0),
				     start + text.size, memchr(start, '\n', text.size) ? '\n' : '\r' };
}

char *next_line(struct line_reader *lines)
{
	while (lines->at != lines->end) {
		char *start = lines->at;
		char *newline = memchr(start, lines->ending, (size_t)(lines->end - start));
		char *end = newline ? newline : lines->end;
		lines->at = newline ? newline + 1 : end;
		while (end > start && is_blank(end[-1]))
			end--;
		*end = '\0';
		while (is_blank(*start))
			start++;
		if (*start)
			return start;
	}
	return NULL;
}

bool take_hex_field(char **text, uint64_t *value)
{
	/* Each digit's value plus one. strtoull() would take a third of the time that parsing kallsyms does. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	char *start = *text;
	if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X'))
		start += 2;
	char *at = start;
	uint64_t number = 0;
	for (; digits[(uint8_t)*at] && !(number >> 60); at++)
		number = number << 4 | (digits[(uint8_t)*at] - 1U);
	if (at == start || !is_blank(*at))
		return false;
	while (is_blank(*at))
		at++;
	*text = at;
	*value = number;
	return true;
}
