/* Memory that is handed out in pieces and freed all at once. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include <stdarg.h>

#include "base/util.h"

struct arena {
	struct arena_block *blocks;
	uint8_t *next;
	size_t left;
};

/* All give NULL when memory runs out. Pieces are aligned to 8 bytes and never move. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL, so this serves for text too. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_string(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

#define arena_new(arena, type) ((type *)arena_zeroed(arena, 1, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* Frees every piece but keeps the newest block for the next ones. */
void arena_reset(struct arena *arena);
/* Takes over all that `other` holds, which is left empty. */
void arena_adopt(struct arena *arena, struct arena *other);
void arena_free(struct arena *arena);
