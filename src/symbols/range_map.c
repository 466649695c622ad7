#include "symbols/range_map.h"

/* The ranges that have started, the winning one on top. Each item is a priority above a range's index. */
struct heap {
	uint64_t *items;
	size_t count;
};

static void heap_push(struct heap *heap, uint64_t item)
{
	size_t at = heap->count++;
	for (; at && heap->items[(at - 1) / 2] < item; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static void heap_pop(struct heap *heap)
{
	uint64_t item = heap->items[--heap->count];
	size_t at = 0;
	for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
		child += child + 1 < heap->count && heap->items[child + 1] > heap->items[child];
		if (heap->items[child] <= item)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = item;
}

bool range_map_add(struct range_map *map, struct range range)
{
	return range.start >= range.end || (map->count < UINT32_MAX && vec_append(map, range));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

static bool flatten(const struct range_map *map, struct range_map *flat)
{
	AUTO_FREE struct heap started = { malloc(map->count * sizeof *started.items), 0 };
	if (!started.items || !vec_reserve(flat, map->count))
		return false;
	for (size_t i = 0; i < map->count; i++) {
		heap_push(&started, (uint64_t)map->items[i].priority << 32 | i);
		uint64_t at = map->items[i].start;
		uint64_t next_start = i + 1 < map->count ? map->items[i + 1].start : UINT64_MAX;
		while (started.count && at < next_start) {
			const struct range *winner = &map->items[(uint32_t)started.items[0]];
			if (!range_map_add(flat, (struct range){ at, MIN(winner->end, next_start), winner->value }))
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

/* Without it, most steps of a search through a large program's symbols would miss the cache. */
static bool make_directory(struct range_map *map)
{
	enum { RANGES_PER_BLOCK = 4 };
	uint64_t first = map->items[0].start, extent = vec_last(map).start - first;
	while (map->block_bits < 63 && extent >> map->block_bits > map->count / RANGES_PER_BLOCK)
		map->block_bits++;
	map->block_count = (size_t)(extent >> map->block_bits) + 1;
	struct range *items =
		realloc(map->items, map->count * sizeof *items + (map->block_count + 1) * sizeof *map->directory);
	if (!items)
		return false;
	map->items = items;
	map->capacity = map->count;
	map->directory = (uint32_t *)(items + map->count);
	size_t block = 0;
	for (uint32_t i = 0; i < map->count; i++)
		while (block <= (map->items[i].start - first) >> map->block_bits)
			map->directory[block++] = i;
	map->directory[block] = (uint32_t)map->count;
	return true;
}

bool range_map_finish(struct range_map *map)
{
	return make_disjoint(map) && (!map->count || make_directory(map));
}

uint32_t range_map_find(const struct range_map *map, uint64_t address)
{
	if (!map->directory || address < map->items[0].start)
		return NO_RANGE;
	size_t block = (size_t)MIN((address - map->items[0].start) >> map->block_bits, map->block_count - 1);
	size_t low = map->directory[block], high = map->directory[block + 1];
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (map->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return address < map->items[low - 1].end ? map->items[low - 1].value : NO_RANGE;
}
