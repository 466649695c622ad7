#include <errno.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "symbols/files.h"

enum outcome { UNPACKED, NEEDS_ROOM, BROKEN, NO_MEMORY };

static enum outcome unpack_xz(struct span packed, uint8_t *buffer, size_t *size)
{
	uint64_t memory_limit = UINT64_C(1) << 30;
	size_t taken = 0, room = *size;
	*size = 0;
	lzma_ret result =
		lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &taken, packed.size, buffer, size, room);
	if (result == LZMA_MEM_ERROR)
		return NO_MEMORY;
	return result == LZMA_OK ? UNPACKED : result == LZMA_BUF_ERROR ? NEEDS_ROOM : BROKEN;
}

static enum outcome unpack_zstd(struct span packed, uint8_t *buffer, size_t *size)
{
	*size = ZSTD_decompress(buffer, *size, packed.data, packed.size);
	if (!ZSTD_isError(*size))
		return UNPACKED;
	if (ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation)
		return NO_MEMORY;
	return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : BROKEN;
}

static enum outcome unpack_deflate(struct span packed, bool gzip, uint8_t *buffer, size_t *size)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	if (!decompressor)
		return NO_MEMORY;
	enum libdeflate_result result = (gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
		decompressor, packed.data, packed.size, buffer, *size, size);
	libdeflate_free_decompressor(decompressor);
	return result == LIBDEFLATE_SUCCESS ? UNPACKED : result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : BROKEN;
}

/* `size` is the buffer's on entry, and the data's on success. */
static enum outcome try_unpack(struct span packed, uint8_t *buffer, size_t *size)
{
	if (span_starts_with(packed, "\3757zXZ"))
		return unpack_xz(packed, buffer, size);
	if (span_starts_with(packed, "\x28\xb5\x2f\xfd"))
		return unpack_zstd(packed, buffer, size);
	return unpack_deflate(packed, span_starts_with(packed, "\x1f\x8b"), buffer, size);
}

bool unpack_into(struct span packed, uint8_t *buffer, size_t size)
{
	size_t filled = size;
	enum outcome outcome = try_unpack(packed, buffer, &filled);
	errno = outcome == NO_MEMORY ? ENOMEM : ENOEXEC;
	return outcome == UNPACKED && filled == size;
}

struct blob unpack(struct span packed)
{
	enum outcome outcome = NEEDS_ROOM;
	for (uint64_t room = MIN((uint64_t)packed.size * 16, MAX_UNPACKED_SIZE);
	     outcome == NEEDS_ROOM && room && room <= MAX_UNPACKED_SIZE; room *= 4) {
		size_t size = (size_t)room;
		AUTO_FREE uint8_t *buffer = malloc(size + 1);
		outcome = buffer ? try_unpack(packed, buffer, &size) : NO_MEMORY;
		if (outcome == UNPACKED) {
			buffer[size] = '\0';
			return (struct blob){ TAKE(buffer), size };
		}
	}
	errno = outcome == NO_MEMORY ? ENOMEM : ENOEXEC;
	return (struct blob){ 0 };
}
