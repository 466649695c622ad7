/* From addresses to small numbers. Ranges may overlap; finishing the map flattens them for binary search. */
#pragma once

#include "base/vec.h"
#include "symbols/address_index.h"

#define NO_RANGE UINT32_MAX

struct code_range {
	uint64_t start, end;
	uint32_t value;
	uint32_t priority; /* where ranges overlap, the highest wins; then the one that starts later */
};

/* Zeroed, it is empty. Once finished, any thread may use it. */
struct range_map {
	struct code_range *items;
	size_t count, capacity;
	struct address_index index; /* its blocks are freed with the items */
};

/* Both give false when memory runs out. */
bool range_map_add(struct range_map *map, struct code_range range);
bool range_map_finish(struct range_map *map);
/* The value at an address, or NO_RANGE. */
uint32_t range_map_find(const struct range_map *map, uint64_t address);

/* The flattened range there, or NULL. */
const struct code_range *range_map_range(const struct range_map *map, uint64_t address);
