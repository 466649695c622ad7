#include "base/vec.h"

#include "base/pages.h"

bool vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size)
{
	void *items;
	memcpy(&items, items_pointer, sizeof items);
	size_t grown = MAX(wanted, MAX(*capacity * 2, 8));
	items = with_huge_pages(reallocarray(items, grown, item_size));
	if (!items)
		return false;
	memcpy(items_pointer, &items, sizeof items);
	*capacity = grown;
	return true;
}

bool vec_grow_zeroed(void *items_pointer, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
	if (wanted > *capacity && !vec_grow(items_pointer, capacity, wanted, item_size))
		return false;
	uint8_t *items;
	memcpy(&items, items_pointer, sizeof items);
	memset(items + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
	return true;
}
