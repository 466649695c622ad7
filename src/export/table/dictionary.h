/* The distinct values of one column of one row group, numbered in the order of their first rows. For one thread. */
#pragma once

#include "base/interner.h"
#include "base/out.h"

enum { DICTIONARY_CACHE_BITS = 14 };

struct cached_index {
	uint64_t value;
	uint32_t index, era;
};

/* Zeroed, it is ready for dictionary_restart(). It is large, so keep it for the next column. */
struct dictionary {
	struct interner values; /* texts in valid UTF-8, or little-endian numbers */
	bool failed;		/* memory ran out */

	size_t number_size;
	struct interner pointers; /* spares reading a text again */
	VEC(uint32_t) by_pointer;
	struct out text;
	uint32_t era;
	struct cached_index cache[1 << DICTIONARY_CACHE_BITS];
};

/* Empties it, for numbers of this many bytes or, with 0, for pointers to texts. */
void dictionary_restart(struct dictionary *dictionary, size_t number_size);
uint32_t dictionary_look_up(struct dictionary *dictionary, uint64_t value);
void dictionary_free(struct dictionary *dictionary);

/* The value is added if it is new. */
static inline uint32_t dictionary_index(struct dictionary *dictionary, uint64_t value)
{
	struct cached_index *cached = &dictionary->cache[hash_u64(value) >> (64 - DICTIONARY_CACHE_BITS)];
	if (UNLIKELY(cached->value != value || cached->era != dictionary->era))
		*cached = (struct cached_index){ value, dictionary_look_up(dictionary, value), dictionary->era };
	return cached->index;
}
