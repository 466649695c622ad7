/* A priority queue in an array that the caller provides. The least key is on top; among equal keys, the least value. */
#pragma once

#include "base/util.h"

struct heap_item {
	uint64_t key;
	uint64_t value;
	void *item; /* just carried along */
};

struct heap {
	struct heap_item *items;
	size_t count, capacity; /* as in a VEC */
};

static inline bool heap_precedes(struct heap_item a, struct heap_item b)
{
	return (a.key < b.key) | ((a.key == b.key) & (a.value < b.value));
}

/* There must be room for it. */
static inline void heap_push(struct heap *heap, struct heap_item item)
{
	size_t at = heap->count++;
	for (; at && heap_precedes(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static inline void heap_replace_top(struct heap *heap, struct heap_item item)
{
	size_t at = 0;
	for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
		child += child + 1 < heap->count && heap_precedes(heap->items[child + 1], heap->items[child]);
		if (heap_precedes(item, heap->items[child]))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = item;
}

static inline void heap_pop(struct heap *heap)
{
	heap->count--;
	heap_replace_top(heap, heap->items[heap->count]);
}
