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

bool range_map_finish(struct range_map *map)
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

uint32_t range_map_find(const struct range_map *map, uint64_t address)
{
	size_t low = 0, high = map->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (map->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < map->count && map->items[low].start <= address ? map->items[low].value : NO_RANGE;
}
