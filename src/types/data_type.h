/*
 * Which member of which type does an instruction read or write? The answer comes from the machine code and DWARF
 * alone. A function is analysed once, when the first of its addresses is asked for:
 *
 *	scope.c		reads where DWARF puts its variables
 *	code.c		decodes it into basic blocks
 *	flow.c		a forward data flow gives each register and spill slot a symbolic value
 *	facts.c		learns from variables and calls what those values point at
 *	address.c	finds the pointer in each address, through loads, sums and joins
 *	candidate.c	weighs the types that the address may lie in, and member.c picks the member
 *	skid.c		finds the instruction that an interrupt had to wait for
 *
 * Where the evidence conflicts, or an access does not fit the member, the answer is unknown.
 */
#pragma once

#include "base/notes.h"
#include "symbols/object.h"

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_FUNCTION
};

struct data_member {
	const char *name; /* "" for an anonymous member or a base class */
	const struct data_type *type;
	uint64_t offset;    /* of the first byte that it touches */
	uint64_t size;	    /* the bytes that it touches; 0 for a flexible array */
	uint8_t bit_offset; /* in that byte, counted in the target's byte order */
	uint32_t bit_count; /* 0 unless it is a bit-field */
};

struct data_type {
	const char *name; /* "struct shape", "transform_t", "long int", "char*" */
	uint64_t size;
	enum type_kind kind;
	bool is_signed;
	const struct data_member *members; /* in order of declaration */
	uint32_t member_count;
	const struct data_type *element; /* of an array */
};

enum access_outcome {
	ACCESS_TYPED,
	ACCESS_STACK,	       /* a push, pop, call or return, or a register that is saved, spilled or restored */
	ACCESS_CANARY,	       /* the stack protector's word */
	ACCESS_NO_MEMORY,      /* the instruction is no load or store */
	ACCESS_CONSTANT,       /* a literal, a jump table, or an entry of the GOT or TOC */
	ACCESS_NO_TYPE,	       /* nothing is known about the address */
	ACCESS_NO_MEMBER,      /* the address has a type, but the access fits none of its members */
	ACCESS_NO_DWARF,       /* for this function */
	ACCESS_NO_CODE,	       /* the binary is missing, or no instruction starts at the address */
	ACCESS_NO_DECODER,     /* for this architecture */
	ACCESS_TOO_LARGE,      /* the function is beyond a limit */
	ACCESS_PATHS_DISAGREE, /* a sample with skid lies where paths join that end in different accesses */
	ACCESS_OUTCOME_COUNT,
};

struct data_access {
	enum access_outcome outcome;
	const struct data_type *type; /* NULL unless typed; one pointer per name and size in a binary */
	uint64_t offset;	      /* in the type; an unknown array index counts as 0 */
	const char *member;	      /* "box.max.x", "dirty:1"; "" for a scalar */
	const char *mnemonic;	      /* "" unless the instruction was decoded and touches memory */
};

struct type_finder;

extern const char skid_note[];

/* Binaries that lack DWARF or a decoder are named in the notes. NULL when memory runs out. */
struct type_finder *type_finder_new(struct notes *notes);
/* Binaries with more bytes of debug entries than this get no types, and a note that ends in `remedy`. */
void type_finder_limit(struct type_finder *finder, uint64_t size, struct notes *notes, const char *remedy);
/* Call it before the objects' store is freed. */
void type_finder_free(struct type_finder *finder);

/*
 * The access of the instruction at an address of the object, such as a frame's; the object may be NULL. Any thread may
 * call this. The answer lives as long as the finder. NULL when memory runs out.
 */
const struct data_access *type_finder_access(struct type_finder *finder, struct object *object, uint64_t address);

/* The same for a sample at that address. If it has skid, this is the access that held it up, and the notes say so. */
const struct data_access *type_finder_sampled_access(struct type_finder *finder, struct object *object,
						     uint64_t address, bool has_skid);
/* All that a row of a report shows of an access. Its texts live as long as the finder. */
struct named_access {
	const char *type;   /* as data_access_type_name() gives it */
	const char *member; /* NULL unless it is typed */
	uint64_t offset;
};

/* The same again, but an earlier run's answer serves too. False when memory runs out. */
MUST_CHECK bool type_finder_name_access(struct type_finder *finder, struct object *object, uint64_t address,
					bool has_skid, struct named_access *named);
/* The type's name, "(stack operation)", "(stack canary)" or "(unknown)". */
const char *data_access_type_name(const struct data_access *access);
