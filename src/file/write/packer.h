/* The counterpart of a cursor: it appends integers in a chosen byte order. A failure is remembered in `out`. */
#pragma once

#include "base/cursor.h"
#include "base/out.h"

struct packer {
	struct out out;
	bool big_endian;
};

static inline struct span packer_bytes(const struct packer *packer)
{
	return (struct span){ (const uint8_t *)packer->out.data, packer->out.size };
}

static inline void packer_free(struct packer *packer)
{
	out_free(&packer->out);
}

static inline void pack_bytes(struct packer *packer, struct span bytes)
{
	out_bytes(&packer->out, bytes.data, bytes.size);
}

static inline void pack_zeros(struct packer *packer, size_t count)
{
	out_repeat(&packer->out, 0, (int64_t)count);
}

#define DEFINE_PACK(bits, swap)                                                                                        \
	static inline void pack_u##bits(struct packer *packer, uint##bits##_t value)                                   \
	{                                                                                                              \
		if (packer->big_endian != HOST_BIG_ENDIAN)                                                             \
			value = swap(value);                                                                           \
		out_bytes(&packer->out, &value, sizeof value);                                                         \
	}

/* pack_u8(), pack_u16(), pack_u32() and pack_u64() */
DEFINE_PACK(8, (uint8_t))
DEFINE_PACK(16, __builtin_bswap16)
DEFINE_PACK(32, __builtin_bswap32)
DEFINE_PACK(64, __builtin_bswap64)

static inline void pack_s32(struct packer *packer, int32_t value)
{
	pack_u32(packer, (uint32_t)value);
}

/* An array in memory, in the form that a parsed one has. */
static inline struct words host_words(const uint64_t *values, size_t count)
{
	return (struct words){ (const uint8_t *)values, (uint32_t)count, false };
}

void pack_words(struct packer *packer, struct words words);
/* Text that is shorter than `size`, and zeros up to it. */
void pack_padded(struct packer *packer, const char *text, size_t size);
/* Text, its NUL, and zeros up to a multiple of 8 bytes. */
void pack_string(struct packer *packer, const char *text);
/* The features' form of text: a u32 length and that many bytes. */
void pack_feature_string(struct packer *packer, const char *text);

/* Writes a record's header and gives its position, for pack_record_end(). */
size_t pack_record_begin(struct packer *packer, uint32_t type, uint16_t misc);
/* Fills in the record's size. One that is too long for that field makes the packer fail. */
void pack_record_end(struct packer *packer, size_t start);
