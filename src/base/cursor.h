/*
 * The one way to read untrusted bytes. A read past the end gives zeros and is remembered, so a parser reads all
 * its fields and then asks cursor_overran() once.
 */
#pragma once

#include "base/util.h"

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
	const uint8_t *start, *at, *end;
	bool swapped; /* the data's byte order is not the host's */
	bool overran;
};

/* An array of u64 left where it lies, in the data's byte order and perhaps unaligned. */
struct words {
	const uint8_t *data;
	uint32_t count;
	bool swapped;
};

static inline struct cursor cursor_over(struct span bytes, bool big_endian)
{
	const uint8_t *start = bytes.data ? bytes.data : (const uint8_t *)"";
	return (struct cursor){ start, start, start + bytes.size, big_endian != HOST_BIG_ENDIAN, false };
}

static inline bool cursor_overran(const struct cursor *in)
{
	return in->overran;
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

static inline size_t cursor_position(const struct cursor *in)
{
	return (size_t)(in->at - in->start);
}

/* Marks the data as bad: every later read gives zeros. */
static inline void cursor_abandon(struct cursor *in)
{
	in->at = in->end;
	in->overran = true;
}

/* Takes `size` bytes; an empty span if fewer are left. */
static inline struct span cursor_bytes(struct cursor *in, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(in))) {
		cursor_abandon(in);
		return (struct span){ in->end, 0 };
	}
	in->at += size;
	return (struct span){ in->at - size, (size_t)size };
}

static inline void cursor_skip(struct cursor *in, uint64_t size)
{
	cursor_bytes(in, size);
}

static inline void cursor_seek(struct cursor *in, uint64_t position)
{
	in->at = in->start;
	cursor_skip(in, position);
}

/* Takes `size` bytes as a cursor of their own. */
static inline struct cursor cursor_slice(struct cursor *in, uint64_t size)
{
	struct span bytes = cursor_bytes(in, size);
	return (struct cursor){ bytes.data, bytes.data, bytes.data + bytes.size, in->swapped, in->overran };
}

#define DEFINE_CURSOR_READ(bits, swap)                                                                                 \
	static inline uint##bits##_t cursor_u##bits(struct cursor *in)                                                 \
	{                                                                                                              \
		uint##bits##_t value;                                                                                  \
		if (UNLIKELY(cursor_left(in) < sizeof value)) {                                                        \
			cursor_abandon(in);                                                                            \
			return 0;                                                                                      \
		}                                                                                                      \
		memcpy(&value, in->at, sizeof value);                                                                  \
		in->at += sizeof value;                                                                                \
		return UNLIKELY(in->swapped) ? swap(value) : value;                                                    \
	}

/* cursor_u8(), cursor_u16(), cursor_u32() and cursor_u64() */
DEFINE_CURSOR_READ(8, (uint8_t))
DEFINE_CURSOR_READ(16, __builtin_bswap16)
DEFINE_CURSOR_READ(32, __builtin_bswap32)
DEFINE_CURSOR_READ(64, __builtin_bswap64)

static inline int32_t cursor_s32(struct cursor *in)
{
	return (int32_t)cursor_u32(in);
}

/* Takes `count` u64 values; none if fewer are left. */
static inline struct words cursor_words(struct cursor *in, uint64_t count)
{
	if (UNLIKELY(count > cursor_left(in) / 8 || count > UINT32_MAX)) {
		cursor_abandon(in);
		count = 0;
	}
	return (struct words){ cursor_bytes(in, count * 8).data, (uint32_t)count, in->swapped };
}

/* The word at `index`, or 0 past the end. */
static inline uint64_t words_at(struct words words, size_t index)
{
	uint64_t value = 0;
	if (LIKELY(index < words.count))
		memcpy(&value, words.data + index * 8, sizeof value);
	return UNLIKELY(words.swapped) ? __builtin_bswap64(value) : value;
}

/* The `count` words from `first` on; none if there are fewer. */
static inline struct words words_slice(struct words words, uint32_t first, uint32_t count)
{
	if (!count || first > words.count || count > words.count - first)
		return (struct words){ 0 };
	return (struct words){ words.data + (size_t)first * 8, count, words.swapped };
}

/* Takes text and its NUL. Text without one is an overrun and gives "". */
static inline const char *cursor_cstring(struct cursor *in)
{
	const uint8_t *nul = memchr(in->at, 0, cursor_left(in));
	if (!nul) {
		cursor_abandon(in);
		return "";
	}
	return (const char *)cursor_bytes(in, (size_t)(nul - in->at) + 1).data;
}

/* Takes a field of `size` bytes that holds text, its NUL and padding. */
static inline const char *cursor_padded_string(struct cursor *in, uint64_t size)
{
	struct cursor field = cursor_slice(in, size);
	const char *text = size ? cursor_cstring(&field) : "";
	if (cursor_overran(&field))
		cursor_abandon(in);
	return text;
}

/* For a loop over a list whose length came from the file: counts one entry off, unless the data has ended. */
static inline bool next_entry(const struct cursor *in, uint64_t *left)
{
	return !cursor_overran(in) && (*left)-- > 0;
}
