#include "symbols/dwarf/dwarf_units.h"

#include <dwarf.h>

#include "symbols/dwarf/dwarf.h"

bool add_die_ranges(struct range_map *map, Dwarf_Die *die, uint32_t value, uint32_t priority)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (!add_code_range(map, (struct code_range){ .value = value, .priority = priority }, start, end))
			return false;
	return true;
}

/* libdw makes a table for each unit, and does not check that it got the memory. */
static bool has_room_for_unit(void)
{
	enum { ROOM = 64 * 1024 };
	void *volatile room = malloc(ROOM);
	bool found = room;
	free(room);
	return found;
}

bool list_units(const struct object *object, Dwarf *dwarf, struct dies *roots, struct range_map *ranges)
{
	Dwarf_Die root;
	uint8_t type;
	int result;
	for (Dwarf_CU *cu = NULL; (result = dwarf_get_units(dwarf, cu, &cu, NULL, &type, &root, NULL)) == 0;) {
		if (!has_room_for_unit())
			return false;
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		/* Of the units that each have a copy of one function, the linker kept the first one's. */
		uint32_t number = (uint32_t)roots->count;
		if (!vec_append(roots, root) || !add_die_ranges(ranges, &root, number, ~number))
			return false;
	}
	if (result < 0)
		note_bad_dwarf(object);
	return range_map_finish(ranges);
}

bool meet_units(Dwarf *dwarf)
{
	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, NULL, NULL) == 0;)
		if (!has_room_for_unit())
			return false;
	return true;
}

bool is_skeleton(Dwarf_Die *root)
{
	uint8_t type;
	return dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 && type == DW_UT_skeleton;
}

bool may_hold_code(Dwarf_Die *die, int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
		return !dwarf_hasattr(die, DW_AT_declaration);
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return true;
	default:
		return false;
	}
}

/* libdw follows only GNU's form of a reference into the shared file. */
static bool follow(Dwarf_Attribute *reference, Dwarf_Die *target)
{
	if (reference && (reference->form == DW_FORM_ref_sup4 || reference->form == DW_FORM_ref_sup8))
		reference->form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(reference, target);
}

Dwarf_Attribute *inherited_attribute(Dwarf_Die *die, uint32_t name, Dwarf_Attribute *attribute)
{
	enum { MOST_ORIGINS = 16 };
	Dwarf_Die origin;
	for (uint32_t left = MOST_ORIGINS; left && !dwarf_attr(die, name, attribute); left--, die = &origin)
		if (left == 1 || !follow(dwarf_attr(die, DW_AT_abstract_origin, attribute)
						 ?: dwarf_attr(die, DW_AT_specification, attribute),
					 &origin))
			return NULL;
	return attribute;
}

bool referenced_die(Dwarf_Die *die, uint32_t name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;
	return follow(inherited_attribute(die, name, &attribute), target);
}

const char *text_attribute(Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(inherited_attribute(die, name, &attribute));
}

const char *symbol_name_of(Dwarf_Die *die)
{
	return text_attribute(die, DW_AT_linkage_name) ?: text_attribute(die, DW_AT_MIPS_linkage_name) ?: text_attribute(die, DW_AT_name);
}
