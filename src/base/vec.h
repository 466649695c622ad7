/* Typed growable arrays. A zeroed one is empty. The macros may evaluate `vec` more than once. */
#pragma once

#include "base/util.h"

#define VEC(type)                                                                                                      \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

/* `items` comes first, so the cleanup of a plain pointer serves. */
#define AUTO_VEC AUTO_FREE

MUST_CHECK bool vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);
MUST_CHECK bool vec_grow_zeroed(void *items_pointer, size_t *count, size_t *capacity, size_t wanted, size_t item_size);

/* These give false when memory runs out. */
#define vec_reserve(vec, total)                                                                                        \
	(LIKELY((total) <= (vec)->capacity) || vec_grow(&(vec)->items, &(vec)->capacity, total, sizeof *(vec)->items))
#define vec_append(vec, ...)                                                                                           \
	(vec_reserve(vec, (vec)->count + 1) ? ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true)       \
					    : false)
/* Adds zeroed items until there are at least `total`. */
#define vec_extend_to(vec, total)                                                                                      \
	(LIKELY((total) <= (vec)->count) ||                                                                            \
	 vec_grow_zeroed(&(vec)->items, &(vec)->count, &(vec)->capacity, total, sizeof *(vec)->items))

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_each(item, vec) for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
#define vec_sort(vec, compare)                                                                                         \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)
/* Sorts, keeps the first of each run of equal items, and calls `join(first, other)` for the others. */
#define vec_sort_and_join(vec, compare, join)                                                                          \
	do {                                                                                                           \
		size_t kept_ = 0;                                                                                      \
		vec_sort(vec, compare);                                                                                \
		vec_each(item_, vec) {                                                                                 \
			if (kept_ && (compare)(item_, &(vec)->items[kept_ - 1]) == 0)                                  \
				(join)(&(vec)->items[kept_ - 1], item_);                                               \
			else                                                                                           \
				(vec)->items[kept_++] = *item_;                                                        \
		}                                                                                                      \
		(vec)->count = kept_;                                                                                  \
	} while (0)
#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof *(vec)))
