/*
 * What DWARF says about a whole binary: its functions, static variables and struct types. A unit is indexed when an
 * address first falls into it; all units are skimmed only when one lacks a variable or a class. Not thread-safe.
 */
#pragma once

#include "arch/instruction.h"
#include "base/interner.h"
#include "symbols/dwarf/dwarf_units.h"
#include "types/catalog.h"
#include "types/linkage.h"

struct call_site {
	Dwarf_Die callee;
	uint64_t return_address;
};

struct encloser {
	const struct data_type *type;
	uint32_t next; /* a place in the list, plus one */
};

/* For each struct that is part of others in a unit, those others in the unit's order. */
struct enclosers {
	struct table ends; /* by layout: the first place in the upper half and the last in the lower, each plus one */
	VEC(struct encloser) list;
};

struct die_index {
	struct dies dies; /* the maps' values are places in here */
	struct range_map functions, variables, thread_variables;
	struct dies structs;
	struct enclosers enclosers; /* once a guess needs them */
	bool enclosers_listed;
	struct dies externals; /* declarations of variables */
	VEC(struct call_site) calls;
	struct table calls_by_return; /* their places plus one */
	bool built;
};

struct program {
	struct catalog catalog;
	struct linkage linkage;
	const struct instruction_decoder *instructions;
	Dwarf *dwarf;

	struct dies units;
	struct range_map unit_ranges;
	VEC(struct die_index) indexes; /* by unit */
	struct die_index everywhere;
	VEC(struct image_symbol) thread_symbols; /* on arm64, where gcc gives thread-local variables no location */
	struct interner guess_keys;
	VEC(const struct candidate *) guesses; /* by key */
	struct interner class_names;
	struct dies classes; /* by name; zeroed where different classes share one */
};

struct static_variable {
	const struct data_type *type; /* NULL if there is none */
	uint64_t address;
};

/* Takes over the handle. False when memory runs out; call program_close() either way. */
MUST_CHECK bool program_open(struct program *program, struct object *object, Dwarf *dwarf,
			     const struct instruction_decoder *instructions);
void program_close(struct program *program);

/* The index of the unit with the code at an address, or NULL. */
const struct die_index *program_unit(struct program *program, uint64_t address);
bool program_function(struct program *program, uint64_t address, Dwarf_Die *function);
/* The variable that covers an address, or an offset in the thread-local block. It is sought in `unit` first. */
struct static_variable program_variable(struct program *program, const struct die_index *unit, uint64_t address,
					bool thread_local);
/* The type that a unit declares for the variable whose address a GOT or TOC entry imports, or NULL. */
const struct data_type *program_import(struct program *program, const struct die_index *unit, uint64_t entry);
