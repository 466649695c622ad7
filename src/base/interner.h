/*
 * Keeps one copy of each distinct byte string (a name, a stack, a row's keys) and numbers them from 0 in the order
 * of first sight. A zeroed interner is empty. Not thread-safe.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#define INTERN_FAILED UINT32_MAX

struct interner {
	VEC(struct span) entries; /* by id; the bytes never move, are aligned to 8 and are followed by a NUL */
	struct interner_slot *slots;
	size_t capacity;
	struct arena arena;
};

/* The id of these bytes, which are added if new. INTERN_FAILED when memory runs out. */
uint32_t intern(struct interner *interner, const void *data, size_t size);
/* The same without adding, which any number of threads may do at once. INTERN_FAILED if the bytes are unknown. */
uint32_t interner_find(const struct interner *interner, const void *data, size_t size);
/* The one copy of this text, so that equal texts have equal pointers. NULL when memory runs out. */
const char *intern_string(struct interner *interner, const char *text);

/* intern() in steps, for a caller that overlaps the cache misses of several strings. */
uint32_t interner_hash(const void *data, size_t size);
void interner_prefetch(const struct interner *interner, uint32_t hash);
/* The id of some string with this hash, or INTERN_FAILED. */
uint32_t interner_guess(const struct interner *interner, uint32_t hash);
uint32_t intern_hashed(struct interner *interner, const void *data, size_t size, uint32_t hash);

void interner_free(struct interner *interner);
