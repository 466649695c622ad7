/*
 * A text buffer with its own number formatting, because printf is too slow for the path of a sample. A failure is
 * remembered and later text is dropped, so a writer checks once, with out_flush().
 *
 * A `width` works as in printf: the text is right-aligned in that many columns, or left-aligned if it is negative.
 */
#pragma once

#include "base/error.h"

/* Zeroed, it grows in memory. From out_to_fd(), it passes its text on whenever it fills. */
struct out {
	char *data;
	size_t size, capacity;
	int fd;
	bool drains;
	int failure; /* an errno */
};

static inline struct out out_to_fd(int fd)
{
	return (struct out){ .fd = fd, .drains = true };
}

bool out_make_room(struct out *out, size_t size);

/* Whether `size` more bytes may be written at data + size. */
static inline bool out_room(struct out *out, size_t size)
{
	return LIKELY(size < out->capacity - out->size) || out_make_room(out, size);
}

static inline void out_bytes(struct out *out, const void *data, size_t size)
{
	if (size && out_room(out, size)) {
		memcpy(out->data + out->size, data, size);
		out->size += size;
	}
}

static inline void out_char(struct out *out, char character)
{
	if (out_room(out, 1))
		out->data[out->size++] = character;
}

/* For our own words. Text from a recording or a binary goes through out_name(). */
static inline void out_text(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

/* Nothing if `count` is negative. */
void out_repeat(struct out *out, char character, int64_t count);
void out_padded(struct out *out, const char *text, int32_t width);
/* Untrusted text: control characters come out as \xNN, so that a name cannot steer a terminal or break a line. */
void out_name(struct out *out, const char *name, int32_t width);
void out_name_bytes(struct out *out, const char *name, size_t size);
/* The same for formats that must be valid UTF-8: bytes that are not come out as \xNN too. */
void out_unicode_name(struct out *out, const char *name);
/* The bytes that out_name() writes for this name, before padding. */
size_t name_width(const char *name);

void out_unsigned(struct out *out, uint64_t value, int32_t width);
void out_signed(struct out *out, int64_t value, int32_t width);
void out_hex(struct out *out, uint64_t value, int32_t width);
/* Like %0*u and %0*x. */
void out_unsigned_zeros(struct out *out, uint64_t value, uint32_t digits);
void out_hex_zeros(struct out *out, uint64_t value, uint32_t digits);
/* Like %#x, which prints zero as "0". */
void out_hex_prefixed(struct out *out, uint64_t value);
/* Not for the path of a sample. */
void out_printf(struct out *out, const char *format, ...) PRINTF_LIKE(2);

/* Appends another buffer's text, and its failure if it had one. */
void out_append(struct out *out, const struct out *text);
/* The text so far with a NUL after it, valid until the next write. "" after a failure. */
const char *out_string(struct out *out);
/* The same after dropping the spaces at its end. */
const char *out_trimmed_string(struct out *out);
/* Passes on what is buffered, if there is a descriptor, and reports the first failure since the start. */
MUST_CHECK enum sift_status out_flush(struct out *out, struct sift_error *err);
void out_free(struct out *out);
