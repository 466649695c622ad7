#include "machine/map_index.h"

enum { FIRST_TRY = 4096 };

/* False if there are more maps than searches, or when memory runs out. */
static bool list_maps(struct map_index *index, const struct space *space)
{
	for (; space; space = space->right)
		if (!list_maps(index, space->left) || index->maps.count >= index->searches ||
		    !vec_append(&index->maps, space->map))
			return false;
	return true;
}

static void try_to_index(struct map_index *index, const struct space *space)
{
	index->maps.count = 0;
	void *room = list_maps(index, space) ? malloc(address_index_size(index->maps.count)) : NULL;
	if (room)
		index->index = address_index_make(index->maps.items, sizeof *index->maps.items,
						  (uint32_t)index->maps.count, room);
}

const struct map *map_index_find_slowly(struct map_index *index, const struct space *space, uint64_t address)
{
	/* Another space takes over only by being searched more. */
	if (space->serial != index->serial) {
		if (index->searches && --index->searches)
			return space_find(space, address);
		free(index->index.blocks);
		index->index = (struct address_index){ 0 };
		index->serial = space->serial;
		index->next_try = 0;
	}
	if (!index->index.blocks && ++index->searches >= MAX(index->next_try, FIRST_TRY)) {
		index->next_try = 2 * index->searches;
		try_to_index(index, space);
	}
	if (!index->index.blocks)
		return space_find(space, address);
	uint32_t started = address_index_count(&index->index, address);
	return started && address < index->maps.items[started - 1].end ? &index->maps.items[started - 1] : NULL;
}

void map_index_free(struct map_index *index)
{
	free(index->index.blocks);
	vec_free(&index->maps);
}
