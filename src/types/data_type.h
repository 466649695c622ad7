/*
 * Which member of which type does an instruction read or write? The answer comes from the machine code and from DWARF
 * or BTF alone. A function is analysed once, when the first of its addresses is asked for:
 *
 *	dwarf/, btf.c	tell its range, its variables and their types, which catalog.c builds
 *	link/		gives its code, and what the linker put where
 *	flow/		decodes it, and a forward data flow gives each register and spill slot a symbolic value
 *	infer/		learns what those values point at, finds the pointer in each address, and picks the member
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
	uint32_t alignment;
	bool is_base;
};

struct data_type {
	const char *name; /* "struct shape", "transform_t", "long int", "char*" */
	uint64_t size;
	enum type_kind kind;
	bool is_signed;
	const struct data_member *members; /* in order of declaration */
	uint32_t member_count;
	const struct data_type *element; /* of an array */
	uint32_t alignment;
	bool is_packed;
	bool is_library; /* its members are the insides of the language's own library */
};

static inline bool has_members(const struct data_type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool is_aggregate(const struct data_type *type)
{
	return has_members(type) || type->kind == TYPE_ARRAY;
}

/* An array of at most one element at the end of a struct stands for any number of them. */
static inline bool is_open_ended(const struct data_type *type)
{
	while (type->kind == TYPE_STRUCT && type->member_count)
		type = type->members[type->member_count - 1].type;
	return type->kind == TYPE_ARRAY && type->size <= type->element->size;
}

/* "shape" of "struct shape". */
static inline const char *without_keyword(const char *name)
{
	bool has_one = starts_with(name, "struct ") || starts_with(name, "union ") || starts_with(name, "enum ");
	return has_one ? strchr(name, ' ') + 1 : name;
}

enum access_outcome {
	ACCESS_TYPED,
	ACCESS_STACK,	  /* a push, pop, call or return, or a register that is saved, spilled or restored */
	ACCESS_CANARY,	  /* the stack protector's word */
	ACCESS_NO_MEMORY, /* the instruction is no load or store */
	ACCESS_GOT,	  /* an entry of the GOT or TOC */
	ACCESS_LITERAL,	  /* a constant that no variable holds */
	ACCESS_JUMP_TABLE,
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
	const char *origin;	      /* of a scalar: "count", "page.data[]"; "" if it is unknown */
	const char *alias;	      /* the typedef that the type was reached through, or NULL */
	uint32_t width;
	bool reads, writes;
	bool walks;	/* a loop leads it from one instance to the next in an array */
	uint64_t block; /* the address at which its basic block starts */
	/* Leads round all the accesses of its function to the same instance of the type. NULL unless typed. */
	const struct data_access *sibling;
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
	const char *origin;
	uint64_t offset;
};

/* The same again, but an earlier run's answer serves too. False when memory runs out. */
MUST_CHECK bool type_finder_name_access(struct type_finder *finder, struct object *object, uint64_t address,
					bool has_skid, struct named_access *named);
/* How C declares each member of a struct that an access gave. NULL if it is not from C, or when memory runs out. */
const char *const *declarations_of(const struct data_type *type);

/* The type's name, or one in brackets, such as "(stack operation)" or "(unknown)". */
const char *data_access_type_name(const struct data_access *access);
