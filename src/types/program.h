/*
 * What DWARF says about a whole binary: its functions, static variables and struct types. A unit is indexed when an
 * address first falls into it; all units are skimmed only when one lacks a variable or a class.
 *
 * libdw is not thread-safe, so the units are dealt out to lanes, each with a handle and a catalog of its own. All lanes
 * share the indexes, which hold entries by their addresses.
 */
#pragma once

#include "arch/decoder.h"
#include "base/interner.h"
#include "base/once.h"
#include "base/vec.h"
#include "symbols/dwarf/dwarf_units.h"
#include "types/catalog.h"
#include "types/linkage.h"

typedef VEC(void *) die_addresses;

struct call_site {
	void *callee;
	uint64_t return_address;
};

struct die_index {
	struct once once;
	die_addresses dies; /* the maps' values are places in here */
	struct range_map functions, variables, thread_variables;
	die_addresses structs;
	die_addresses externals; /* declarations of variables */
	VEC(struct call_site) calls;
	struct table calls_by_return; /* their places plus one */
};

struct type_unit {
	void *root;
	struct die_index whole;
	struct die_index skimmed; /* without functions and what is in them */
};

struct program {
	struct object *object;
	struct linkage linkage;
	const struct instruction_decoder *instructions;
	VEC(struct type_unit) units;
	struct range_map unit_ranges;
	bool has_skeletons;
	VEC(struct image_symbol) thread_symbols; /* on arm64, where gcc gives thread-local variables no location */

	struct die_index everywhere; /* the variables of all skimmed units */
	struct interner class_names;
	die_addresses classes; /* by name; NULL where different classes share one */
};

struct encloser {
	const struct data_type *type;
	uint32_t next; /* a place in the list, plus one */
};

/* For each struct that is part of others in a unit, those others in the unit's order. */
struct enclosers {
	/* By unit and layout: the first place in the upper half and the last in the lower, each plus one. */
	struct table ends;
	struct table listed_units;
	VEC(struct encloser) list;
};

/* One thread uses it at a time. */
struct lane {
	struct catalog catalog;
	struct program *program;
	Dwarf *dwarf;

	struct enclosers enclosers; /* once a guess needs them */
	struct interner guess_keys;
	VEC(const struct candidate *) guesses; /* by key */
};

struct static_variable {
	const struct data_type *type; /* NULL if there is none */
	uint64_t address;
};

/* The handle serves only during the call. False when memory runs out; call program_close() either way. */
MUST_CHECK bool program_open(struct program *program, struct object *object, Dwarf *dwarf,
			     const struct instruction_decoder *instructions);
void program_close(struct program *program);

/* `lane` is zeroed. False if it got no handle. */
MUST_CHECK bool lane_open(struct lane *lane, struct program *program);
void lane_close(struct lane *lane);
/* The entry at an address that an index has. Zeroed for NULL. */
Dwarf_Die lane_die(struct lane *lane, void *address);

/* The index of the unit with the code at an address, or NULL. */
const struct die_index *program_unit(struct lane *lane, uint64_t address);
bool program_function(struct lane *lane, uint64_t address, Dwarf_Die *function);
/* The variable that covers an address, or an offset in the thread-local block. It is sought in `unit` first. */
struct static_variable program_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					bool thread_local);
/* The type that a unit declares for the variable whose address a GOT or TOC entry imports, or NULL. */
const struct data_type *program_import(struct lane *lane, const struct die_index *unit, uint64_t entry);
