/*
 * An address space at one moment: an immutable tree of maps that do not overlap. A change copies one path and shares
 * the rest, so forks and snapshots cost nothing. NULL is the empty space.
 *
 * One thread changes, holds and releases spaces; any may search one that is being held for it.
 */
#pragma once

#include "symbols/object.h"

struct space {
	struct map map;
	struct space *left, *right;
	uint64_t serial; /* never used twice, so it stands for the whole tree below */
	uint32_t priority, users;
};

struct space_maker {
	uint64_t last_serial;
	uint64_t seed; /* unknown to whoever wrote the file, so that no file can unbalance the trees */
	bool failed;   /* memory ran out, and maps were lost */
};

/* Each gives a new space and leaves the old one as it is. The new map replaces what it overlaps. */
struct space *space_with(struct space_maker *maker, struct space *space, const struct map *map);
struct space *space_without(struct space_maker *maker, struct space *space, const struct map *map);

struct space *space_hold(struct space *space);
void space_release(struct space *space);

static inline const struct map *space_find(const struct space *space, uint64_t address)
{
	while (space && (address < space->map.start || address >= space->map.end))
		space = address < space->map.start ? space->left : space->right;
	return space ? &space->map : NULL;
}

/* The first map that starts above the address, or NULL. */
static inline const struct map *space_next(const struct space *space, uint64_t address)
{
	const struct map *next = NULL;
	for (; space; space = space->map.start > address ? space->left : space->right)
		next = space->map.start > address ? &space->map : next;
	return next;
}
