/* The types of one binary, built as they are met. A pointer's target is built only when it is asked for. */
#pragma once

#include "base/table.h"
#include "types/type_reader.h"

enum { POINTER_SIZE = 8 };

struct catalog {
	const struct type_reader *reader;
	const struct abi *abi;
	bool big_endian;
	bool out_of_memory; /* once set, answers are incomplete */
	struct arena arena;
	struct table built;
};

/* What a call tells of its arguments and its result. */
struct signature {
	const char *name; /* NULL for the target of a pointer */
	const struct data_type *result;
	bool never_returns;
	struct parameter {
		const char *name;
		const struct data_type *type; /* NULL unless it is known to be a pointer */
	} parameters[MAX_ARGUMENTS];	      /* by the ABI's registers */
};

/* These never give NULL: what is missing or malformed is void. */
const struct data_type *catalog_type(struct catalog *catalog, union type_ref ref);
const struct data_type *catalog_target(struct catalog *catalog, const struct data_type *pointer);
/* Of a function or a function type. NULL for anything else. */
const struct signature *catalog_signature(struct catalog *catalog, union type_ref ref);
void catalog_free(struct catalog *catalog);

/* What a type was built from, and by whom. Typedefs are seen through. */
union type_ref ref_of(const struct data_type *type);
struct catalog *catalog_of(const struct data_type *type);
/* A struct has one name, whatever typedef it is reached through: its tag, or else its first typedef. */
const struct data_type *by_own_name(const struct data_type *type);

/* A copy, or NULL when memory runs out. */
const struct data_type *renamed(struct catalog *catalog, const struct data_type *type, const char *name);

/* Each unit describes its types anew. This is the same for all copies, and for all typedefs of them. */
uint64_t layout_of(const struct data_type *type);

static inline bool same_layout(const struct data_type *a, const struct data_type *b)
{
	return layout_of(a) == layout_of(b);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = hash_u64(hash + (uint8_t)*text++);
	return hash;
}

/* Passes on whether an allocation worked, and remembers if not. */
static inline bool allocated(struct catalog *catalog, bool worked)
{
	catalog->out_of_memory |= !worked;
	return worked;
}

/* declaration.c */
/* Each member of a struct as C declares it, without the semicolon. NULL when memory runs out. */
const char *const *declare_members(const struct data_type *type);
