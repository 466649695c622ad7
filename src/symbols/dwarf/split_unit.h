/*
 * With split DWARF a binary holds only the skeleton of a compilation unit. The rest is in a .dwo file, or in a .dwp
 * package of them. libdw would look only where the compiler wrote the former, so they are found and joined here.
 */
#pragma once

#include "symbols/dwarf/dwarf.h"
#include "symbols/range_map.h"

/* An object's package. Zeroed, it has not been looked for. Neither it nor its units are thread-safe. */
struct split_package {
	bool searched;
	struct debug_file file;
};

struct split_unit {
	Dwarf_Die root;
	Dwarf *dwarf;
	struct debug_file own_file; /* empty if the unit is in the package */

	const struct image *image;
	struct span entries, addresses, range_lists;
	uint64_t base_address;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
};

/* NULL if the rest of this skeleton's unit is nowhere, or is from another build. */
struct split_unit *split_unit_open(struct object *object, struct split_package *package, Dwarf_Die *skeleton);
void split_unit_close(struct split_unit *unit);
void split_package_free(struct split_package *package);

/* Adds a copy of `model` for each range of one of the unit's entries. False when memory runs out. */
bool split_unit_add_ranges(const struct split_unit *unit, Dwarf_Die *die, struct code_range model,
			   struct range_map *map);
