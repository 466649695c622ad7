/* What the readers of lines and of types share: finding the unit of an address, and walking its entries. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/object.h"
#include "symbols/range_map.h"

enum { MAX_DIE_DEPTH = 1024 };

struct dies {
	Dwarf_Die *items;
	size_t count, capacity;
};

#define for_each_child(child, parent)                                                                                  \
	for (Dwarf_Die child, *more_##child = dwarf_child(parent, &child) == 0 ? &child : NULL; more_##child;          \
	     more_##child = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

/* The roots of the compilation units, and which of them covers an address. False when memory runs out. */
MUST_CHECK bool list_units(const struct object *object, Dwarf *dwarf, struct dies *roots, struct range_map *ranges);
/* A handle finds an entry by its address only in units that it has met. False when memory runs out. */
MUST_CHECK bool meet_units(Dwarf *dwarf);
/* Whether the rest of a unit is in a .dwo file. */
bool is_skeleton(Dwarf_Die *root);

/* False when memory runs out. */
MUST_CHECK bool add_die_ranges(struct range_map *map, Dwarf_Die *die, uint32_t value, uint32_t priority);
/* Whether functions may be defined among an entry's children. */
bool may_hold_code(Dwarf_Die *die, int tag);
/* An entry's own attribute, or that of its abstract origin or its declaration, as in the next three. NULL if it has
 * none. */
Dwarf_Attribute *inherited_attribute(Dwarf_Die *die, uint32_t name, Dwarf_Attribute *attribute);
/* The entry that an attribute refers to. */
bool referenced_die(Dwarf_Die *die, uint32_t name, Dwarf_Die *target);
const char *text_attribute(Dwarf_Die *die, uint32_t name);
/* As the linker knows it. */
const char *symbol_name_of(Dwarf_Die *die);

/* Linkers move the ranges of discarded functions to 0 or 1. */
static inline bool add_code_range(struct range_map *map, struct code_range model, uint64_t start, uint64_t end)
{
	return start <= 1 || range_map_add(map, (struct code_range){ start, end, model.value, model.priority });
}
