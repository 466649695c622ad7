/*
 * What is known of a whole binary: its functions, static variables and struct types, from DWARF or else from BTF.
 *
 * libdw is not thread-safe, so the functions are dealt out to lanes, each with a handle and a catalog of its own.
 */
#pragma once

#include "arch/decoder.h"
#include "base/interner.h"
#include "symbols/dwarf/split_unit.h"
#include "types/catalog.h"
#include "types/link/linkage.h"

enum { LANES = 16 };

struct function;
struct lane;
struct program;

/* The code around an address. */
struct routine {
	union type_ref ref; /* void if nothing describes it */
	uint64_t id;	    /* the same for all its addresses */
	const struct die_index *unit;
};

struct static_variable {
	const struct data_type *type; /* NULL if there is none */
	uint64_t address;
	const char *name;
};

enum storage { STORAGE_STATIC, STORAGE_THREAD, STORAGE_CPU };

/* A `unit` is the one to look in first, and may be NULL. */
struct program_format {
	const struct type_reader *types;
	/* NO_RANGE if no function has the address. */
	uint32_t (*lane_of)(const struct program *program, uint64_t address);
	bool (*open_lane)(struct lane *lane);
	bool (*find_routine)(struct lane *lane, uint64_t address, struct routine *routine);
	/* Gives the function its ranges, scopes and bindings. */
	void (*read_scopes)(struct function *function);
	/* For a call whose target is no routine here. `name` is the target's, or NULL. */
	union type_ref (*find_callee)(struct function *caller, uint64_t return_address, const char *name);
	/* The variable that covers an address, or an offset in the thread-local block. */
	struct static_variable (*find_variable)(struct lane *lane, const struct die_index *unit, uint64_t address,
						enum storage storage);
	/* The type of another binary's variable, or NULL. */
	const struct data_type *(*find_import)(struct lane *lane, const struct die_index *unit, const char *name);
	union type_ref (*find_struct)(struct lane *lane, const char *name);
	/* The scopes of a type, as in "a::b::", if another one has its name; else "". */
	const char *(*telling_scopes)(struct lane *lane, union type_ref ref);
	void (*close)(struct program *program);
};

struct program {
	struct object *object;
	struct linkage linkage;
	const struct instruction_decoder *instructions;
	const struct program_format *format;
	struct dwarf_program *dwarf;
	struct btf_program *btf;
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
	const struct data_type *thread_type; /* what a kernel's thread pointer points at, or NULL */
	struct enclosers enclosers;	     /* once a guess needs them */
	struct interner guess_keys;
	VEC(const struct candidate *) guesses; /* by key */
};

static inline struct lane *lane_of_catalog(struct catalog *catalog)
{
	return (struct lane *)catalog;
}

/*
 * Gives ACCESS_TYPED, or what stands in the way, which the notes explain. Call it under guard_dwarf(), and
 * program_close() in any case.
 */
enum access_outcome program_open(struct program *program, struct object *object, struct notes *notes,
				 bool *out_of_memory);
void program_close(struct program *program);
/* `lane` is zeroed. False when memory runs out. */
MUST_CHECK bool lane_open(struct lane *lane, struct program *program);
void lane_close(struct lane *lane);

/* The same as the format's, but it knows the variables that a kernel module imports too. */
struct static_variable program_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					enum storage storage);

/* The formats. Each gives false when memory runs out, and leaves `format` NULL if the binary lacks it. */
MUST_CHECK bool open_dwarf_program(struct program *program);
MUST_CHECK bool open_btf_program(struct program *program, struct notes *notes);
