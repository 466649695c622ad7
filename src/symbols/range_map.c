#include "symbols/range_map.h"

#include "base/heap.h"

bool range_map_add(struct range_map *map, struct code_range range)
{
	return range.start >= range.end || (map->count < UINT32_MAX && vec_append(map, range));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

static bool flatten(const struct range_map *map, struct range_map *flat)
{
	AUTO_VEC struct heap started = { 0 };
	if (!vec_reserve(&started, map->count) || !vec_reserve(flat, map->count))
		return false;
	for (size_t i = 0; i < map->count; i++) {
		heap_push(&started, (struct heap_item){ ~((uint64_t)map->items[i].priority << 32 | i), i });
		uint64_t at = map->items[i].start;
		uint64_t next_start = i + 1 < map->count ? map->items[i + 1].start : UINT64_MAX;
		while (started.count && at < next_start) {
			const struct code_range *winner = &map->items[started.items[0].value];
			if (!range_map_add(flat,
					   (struct code_range){ at, MIN(winner->end, next_start), winner->value }))
				return false;
			if (winner->end <= next_start)
				heap_pop(&started);
			at = MAX(at, winner->end);
		}
	}
	return true;
}

static bool make_disjoint(struct range_map *map)
{
	bool sorted = true, apart = true;
	for (size_t i = 1; i < map->count; i++) {
		sorted &= map->items[i - 1].start <= map->items[i].start;
		apart &= map->items[i - 1].end <= map->items[i].start;
	}
	if (apart)
		return true;
	if (!sorted)
		vec_sort(map, compare_ranges);
	struct range_map flat = { 0 };
	bool flattened = flatten(map, &flat);
	free(map->items);
	*map = flat;
	return flattened;
}

static bool make_index(struct range_map *map)
{
	struct code_range *items = realloc(map->items, map->count * sizeof *items + address_index_size(map->count));
	if (!items)
		return false;
	map->items = items;
	map->capacity = map->count;
	map->index = address_index_make(items, sizeof *items, (uint32_t)map->count, items + map->count);
	return true;
}

bool range_map_finish(struct range_map *map)
{
	return make_disjoint(map) && (!map->count || make_index(map));
}

const struct code_range *range_map_range(const struct range_map *map, uint64_t address)
{
	uint32_t started = address_index_count(&map->index, address);
	return started && address < map->items[started - 1].end ? &map->items[started - 1] : NULL;
}

uint32_t range_map_find(const struct range_map *map, uint64_t address)
{
	const struct code_range *range = range_map_range(map, address);
	return range ? range->value : NO_RANGE;
}
