/* What DWARF and BTF have in common: a graph of entries, each a type or a function. */
#pragma once

#include <elfutils/libdw.h>

#include "arch/instruction.h"
#include "base/vec.h"
#include "types/data_type.h"

enum { MAX_NESTING = 96 };
#define MAX_TYPE_SIZE BIT(48)

/* BTF needs only the id. With an id of NULL it is void. */
union type_ref {
	Dwarf_Die die;
	const void *id;
};

enum type_form {
	FORM_VOID,
	FORM_BASE,
	FORM_ENUM,
	FORM_POINTER,
	FORM_REFERENCE,
	FORM_ARRAY,
	FORM_STRUCT,
	FORM_CLASS,
	FORM_UNION,
	FORM_FUNCTION,
	FORM_TYPEDEF,
	FORM_QUALIFIER,
};

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST };

struct description {
	enum type_form form;
	const char *name; /* NULL if it has none; for a qualifier its keyword */
	uint64_t size;
	uint32_t alignment; /* 0 for the natural one */
	bool is_float, is_signed;
	bool never_returns;
	bool is_rewritten;     /* a function whose optimised copy may have lost parameters */
	union type_ref target; /* pointed at, repeated, renamed or returned */
};

enum part_role {
	PART_PLAIN,
	PART_BASE,
	PART_TAG, /* of a Rust enum */
	PART_VARIANT,
	PART_ELLIPSIS,
};

/* A member, a dimension or a parameter. */
struct part {
	enum part_role role;
	const char *name;
	union type_ref type;
	uint64_t first_bit; /* in the target's order */
	uint32_t bit_count, alignment;
	uint64_t length;
	uint8_t reg; /* that a parameter is said to arrive in, or REG_UNKNOWN */
};

struct parts {
	struct part *items;
	size_t count, capacity;
};

struct catalog;

struct type_reader {
	struct description (*describe)(struct catalog *catalog, union type_ref ref);
	/* False when memory runs out. */
	bool (*list_parts)(struct catalog *catalog, union type_ref ref, struct parts *parts);
	/* The definition of what is only declared here, if it has one; else the same. */
	union type_ref (*definition)(struct catalog *catalog, union type_ref ref);
	enum language (*language)(struct catalog *catalog, union type_ref ref);
	/* These are asked only of C++ and Rust. */
	union type_ref (*nested_type)(union type_ref ref,
				      const char *name); /* without a name, the first type argument */
	const char *(*outermost_scope)(struct catalog *catalog, union type_ref ref);
};
