/*
 * Where DWARF has a binary's functions, static variables and struct types. A unit is indexed when an address first
 * falls into it; all units are skimmed only when one lacks a variable or a class. All lanes share the indexes, which
 * hold entries by their addresses.
 */
#pragma once

#include <dwarf.h>

#include "base/once.h"
#include "symbols/dwarf/dwarf_units.h"
#include "types/program.h"

typedef VEC(void *) die_addresses;

struct call_site {
	void *callee;
	uint64_t return_address;
};

/* A namespace or a class. */
struct named_scope {
	void *die;
	const char *name;
	uint64_t path;	 /* a hash of its name and those around it */
	uint32_t parent; /* a place in the list, plus one */
	int32_t size;	 /* -1 unless it defines a class */
};

struct die_index {
	struct once once;
	die_addresses dies; /* the maps' values are places in here */
	struct range_map functions, variables, thread_variables;
	die_addresses structs;
	die_addresses externals; /* declarations of variables */
	VEC(struct call_site) calls;
	struct table calls_by_return;	/* their places plus one */
	VEC(struct named_scope) scopes; /* of a skimmed unit, by address */
};

struct type_unit {
	void *root;
	bool split_sought;
	struct split_unit *split;
	struct die_index whole;
	struct die_index skimmed; /* without functions and what is in them */
};

struct dwarf_program {
	Dwarf *first_handle; /* while the units are listed, so that it is closed even if libdw runs out of memory */
	VEC(struct type_unit) units; /* those with code, then those that hold only types */
	struct range_map unit_ranges;
	struct table units_by_root; /* their places plus one */
	enum language usual_language;
	bool has_type_units;
	VEC(struct image_symbol)
	thread_symbols; /* where gcc gives thread-local variables no location, or a wrong one */

	/* Each handle would need its own copy of these, so a program with skeletons has one lane. */
	bool has_skeletons;
	struct split_package package;
	const struct split_unit *latest_split;

	struct die_index everywhere; /* the variables of all skimmed units, and one definition of each class */
	struct table classes;
};

/* units.c */
/* The entry at an address that an index has. Zeroed for NULL. */
Dwarf_Die lane_die(struct lane *lane, void *address);
/* Of a skeleton, that of the rest of its unit. */
Dwarf_Die unit_root(struct lane *lane, struct type_unit *unit);
/* NULL unless the entry is in one. */
const struct split_unit *split_unit_of(struct lane *lane, const void *address);
/* False when memory runs out. */
MUST_CHECK bool add_entry_ranges(struct lane *lane, struct range_map *map, Dwarf_Die *die, uint32_t value,
				 uint32_t priority);
/* Empty if it has none. */
struct code_range first_range(struct lane *lane, Dwarf_Die *die);

/* index.c */
/* The index of the unit with the code at an address, or NULL. */
const struct die_index *index_unit(struct lane *lane, uint64_t address);
const struct die_index *skim_unit(struct lane *lane, struct type_unit *unit);
const struct die_index *skim_all_units(struct lane *lane);
struct static_variable find_dwarf_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					   enum storage storage);
void die_index_free(struct die_index *index);

/* classes.c */
/* For each entry of a unit that is being skimmed, in order. `parent` becomes that of its children. */
MUST_CHECK bool add_named_scope(struct die_index *index, Dwarf_Die *die, int tag, uint32_t *parent);
MUST_CHECK bool add_classes(struct dwarf_program *dwarf, const struct die_index *skimmed);
/* Void if there is none, or several that differ. */
union type_ref find_definition(struct lane *lane, Dwarf_Die *declaration);
union type_ref find_dwarf_struct(struct lane *lane, const char *name);
const char *dwarf_telling_scopes(struct lane *lane, union type_ref ref);
const char *outermost_scope(struct catalog *catalog, union type_ref ref);
/* The unit whose structs the code of this one may know. */
const struct die_index *unit_with_structs(struct lane *lane, const struct die_index *unit);

/* entries.c */
extern const struct type_reader dwarf_types;
/* It may be that of a type unit, or NULL. */
const char *entry_name(Dwarf_Die *die);
/* LANGUAGE_C for all that is neither C++ nor Rust. `otherwise` is for a unit that does not say. */
enum language language_of_unit(Dwarf_Die *root, enum language otherwise);

/* scope.c */
/* Set the first three members, and take one entry after the other. */
struct location_list {
	struct lane *lane;
	Dwarf_Attribute attribute;
	struct code_range around; /* the function's first */
	ptrdiff_t next;
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	size_t count;
};

bool next_location(struct location_list *list);
void read_dwarf_scopes(struct function *function);

static inline union type_ref referenced_type(Dwarf_Die *die)
{
	union type_ref ref;
	return referenced_die(die, DW_AT_type, &ref.die) ? ref : (union type_ref){ 0 };
}
