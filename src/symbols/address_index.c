#include "symbols/address_index.h"

static uint64_t start_of(const struct address_index *index, size_t item)
{
	uint64_t start;
	memcpy(&start, index->items + item * index->item_size, sizeof start);
	return start;
}

struct address_index address_index_make(const void *items, size_t item_size, uint32_t count, void *room)
{
	struct address_index index = { items, item_size, .blocks = room };
	index.lowest = start_of(&index, 0);
	uint64_t extent = start_of(&index, count - 1) - index.lowest;
	size_t most_blocks = address_index_size(count) / sizeof *index.blocks - 1;
	while (index.block_bits < 63 && extent >> index.block_bits >= most_blocks)
		index.block_bits++;
	index.block_count = (size_t)MIN(extent >> index.block_bits, most_blocks - 1) + 1;
	size_t block = 0;
	for (uint32_t i = 0; i < count; i++)
		while (block < index.block_count && block <= (start_of(&index, i) - index.lowest) >> index.block_bits)
			index.blocks[block++] = i;
	index.blocks[block] = count;
	return index;
}

uint32_t address_index_count(const struct address_index *index, uint64_t address)
{
	if (!index->blocks || address < index->lowest)
		return 0;
	size_t block = (size_t)MIN((address - index->lowest) >> index->block_bits, index->block_count - 1);
	uint32_t low = index->blocks[block], high = index->blocks[block + 1];
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (start_of(index, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
