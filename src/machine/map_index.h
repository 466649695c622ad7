/*
 * A search of a tree of many thousands of maps misses the cache at every step. Once one space has been searched about
 * as often as it has maps, they are laid out in an array. For one thread. Zeroed, it is empty.
 */
#pragma once

#include "machine/space.h"
#include "symbols/address_index.h"

struct map_index {
	uint64_t serial, searches, next_try; /* of the space that is searched most */
	VEC(struct map) maps;		     /* its own, if `index` is made */
	struct address_index index;
};

const struct map *map_index_find_slowly(struct map_index *index, const struct space *space, uint64_t address);
void map_index_free(struct map_index *index);

/* space_find(). The result is valid until the next call. */
static inline const struct map *map_index_find(struct map_index *index, const struct space *space, uint64_t address)
{
	/* The root has the highest of as many random priorities as there are maps, and so tells their number roughly.
	 */
	enum { MANY_MAPS = 1024 };
	bool may_be_large = space && space->priority > UINT32_MAX - UINT32_MAX / MANY_MAPS;
	return UNLIKELY(may_be_large) ? map_index_find_slowly(index, space, address) : space_find(space, address);
}
