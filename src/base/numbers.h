/* The forms of numbers in DWARF and unwind tables. */
#pragma once

#include "base/cursor.h"
#include "base/out.h"

static inline uint64_t cursor_leb128(struct cursor *in, bool is_signed)
{
	uint64_t value = 0;
	for (uint64_t shift = 0;; shift += 7) {
		uint8_t byte = cursor_u8(in);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && (byte & 0x40) && shift + 7 < 64 ? value | UINT64_MAX << (shift + 7) : value;
	}
}

static inline uint64_t cursor_uleb128(struct cursor *in)
{
	return cursor_leb128(in, false);
}

/* In two's complement, so that sums and products wrap instead of overflowing. */
static inline uint64_t cursor_sleb128(struct cursor *in)
{
	return cursor_leb128(in, true);
}

/* Unsigned LEB128. */
static inline void put_varint(struct out *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)value);
}

/* `size` is 4 or 8, here and below. */
static inline uint64_t cursor_word(struct cursor *in, uint32_t size)
{
	return size == 8 ? cursor_u64(in) : cursor_u32(in);
}

static inline uint64_t cut_to_word(uint64_t value, uint32_t size)
{
	return size == 8 ? value : (uint32_t)value;
}

/* Widens a number of `bits` bits (1 to 64) whose top bit is its sign. */
static inline uint64_t extend_sign(uint64_t value, uint32_t bits)
{
	return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}
