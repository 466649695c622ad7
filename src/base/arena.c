#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/pages.h"

/* Blocks start small because there is an arena per binary, and most hold little. */
enum { FIRST_BLOCK_SIZE = 1024, LARGEST_BLOCK_SIZE = 256 * 1024 };

/* From here on, the unused end of a huge page is a small part of an arena. */
enum { HUGE_ARENA_SIZE = 8 * HUGE_PAGE_SIZE };

struct arena_block {
	struct arena_block *older;
	size_t size, total; /* with the older ones */
	_Alignas(8) uint8_t bytes[];
};

static bool add_block(struct arena *arena, size_t wanted)
{
	size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
	size_t size = MAX(wanted, usual);
	size_t before = arena->blocks ? arena->blocks->total : 0;
	struct arena_block *block;
	if (before < HUGE_ARENA_SIZE) {
		block = malloc(sizeof *block + size);
	} else {
		size = (size_t)round_up(sizeof *block + size, HUGE_PAGE_SIZE) - sizeof *block;
		block = allocate_huge_pages(sizeof *block + size);
	}
	if (!block)
		return false;
	block->total = before + size;
	block->older = arena->blocks;
	block->size = size;
	*arena = (struct arena){ block, block->bytes, size };
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = (size_t)round_up(MAX(size, 1), 8);
	if (size > arena->left && !add_block(arena, size))
		return NULL;
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		return NULL;
	void *piece = arena_alloc(arena, total);
	return piece ? memset(piece, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);
	if (!copy)
		return NULL;
	if (size)
		memcpy(copy, data, size);
	copy[size] = '\0';
	return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);
	if (length < 0)
		return NULL;
	char *copy = arena_copy(arena, text, (size_t)length);
	free(text);
	return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;
		free(block);
		block = older;
	}
}

void arena_reset(struct arena *arena)
{
	struct arena_block *newest = arena->blocks;
	if (!newest)
		return;
	free_blocks(TAKE(newest->older));
	newest->total = newest->size;
	*arena = (struct arena){ newest, newest->bytes, newest->size };
}

void arena_adopt(struct arena *arena, struct arena *other)
{
	struct arena_block **end = &other->blocks;
	while (*end)
		end = &(*end)->older;
	if (arena->blocks) {
		*end = arena->blocks->older;
		arena->blocks->older = other->blocks;
	} else {
		*arena = *other;
	}
	*other = (struct arena){ 0 };
}

void arena_free(struct arena *arena)
{
	free_blocks(arena->blocks);
	*arena = (struct arena){ 0 };
}
