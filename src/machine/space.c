/* The tree is a treap: ordered by address, and a heap by random priority. */
#include "machine/space.h"

struct space *space_hold(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_release(struct space *space)
{
	while (space && --space->users == 0) {
		struct space *right = space->right;
		space_release(space->left);
		free(space);
		space = right;
	}
}

/* Takes the two subtrees over. */
static struct space *make_node(struct space_maker *maker, const struct map *map, struct space *left,
			       struct space *right)
{
	struct space *node = malloc(sizeof *node);
	if (!node) {
		maker->failed = true;
		space_release(left);
		space_release(right);
		return NULL;
	}
	uint32_t priority = (uint32_t)hash_u64(hash_u64(map->start ^ maker->seed));
	*node = (struct space){ *map, left, right, ++maker->last_serial, priority, 1 };
	return node;
}

static struct space *starting_below(struct space_maker *maker, struct space *node, uint64_t address)
{
	while (node && node->map.start >= address)
		node = node->left;
	if (!node)
		return NULL;
	return make_node(maker, &node->map, space_hold(node->left), starting_below(maker, node->right, address));
}

static struct space *starting_from(struct space_maker *maker, struct space *node, uint64_t address)
{
	while (node && node->map.start < address)
		node = node->right;
	if (!node)
		return NULL;
	return make_node(maker, &node->map, starting_from(maker, node->left, address), space_hold(node->right));
}

/* Takes both over. Their facing edges are changed in place, so those nodes must be new. */
static struct space *join(struct space *low, struct space *high)
{
	if (!low || !high)
		return low ? low : high;
	if (low->priority > high->priority) {
		low->right = join(low->right, high);
		return low;
	}
	high->left = join(low, high->left);
	return high;
}

static struct space *append(struct space_maker *maker, struct space *low, struct map map, uint64_t start, uint64_t end)
{
	map.start = start;
	map.end = end;
	return start < end ? join(low, make_node(maker, &map, NULL, NULL)) : low;
}

struct space *space_with(struct space_maker *maker, struct space *space, const struct map *map)
{
	if (map->start >= map->end)
		return space_hold(space);
	const struct map *first = space_find(space, map->start), *last = space_find(space, map->end - 1);
	struct space *low = starting_below(maker, space, first ? first->start : map->start);
	if (first)
		low = append(maker, low, *first, first->start, map->start);
	low = append(maker, low, *map, map->start, map->end);
	if (last)
		low = append(maker, low, *last, map->end, last->end);
	return join(low, starting_from(maker, space, map->end));
}

struct space *space_without(struct space_maker *maker, struct space *space, const struct map *map)
{
	struct space *low = starting_below(maker, space, map->start);
	return join(low, starting_from(maker, space, map->end));
}
