/*
 * Searches an array whose items begin with an address, in rising order. Without the index, most steps of a search
 * through a large program's symbols would miss the cache.
 */
#pragma once

#include "base/util.h"

struct address_index {
	const uint8_t *items;
	size_t item_size;
	uint64_t lowest;
	uint32_t *blocks; /* for each block of addresses, the first item that starts in it or later */
	size_t block_count;
	uint32_t block_bits;
};

static inline size_t address_index_size(size_t count)
{
	return (count / 4 + 2) * sizeof(uint32_t);
}

/* `room` has address_index_size() bytes. Both it and the items, of which there is at least one, stay the caller's. */
struct address_index address_index_make(const void *items, size_t item_size, uint32_t count, void *room);
/* How many items start at the address or below it. None if the index is zeroed. */
uint32_t address_index_count(const struct address_index *index, uint64_t address);
