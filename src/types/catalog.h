/* The types of one binary, built from DWARF as they are met. A pointer's target is built only when it is asked for. */
#pragma once

#include <elfutils/libdw.h>

#include "base/table.h"
#include "types/data_type.h"

enum { POINTER_SIZE = 8 };

struct catalog {
	bool big_endian;
	bool out_of_memory; /* once set, answers are incomplete */
	/* Replaces the declaration of a C++ class with its definition in another unit, if there is one. */
	void (*find_definition)(struct catalog *catalog, Dwarf_Die *die);

	struct arena arena;
	struct table by_die;
};

/* These never give NULL: what is missing or malformed is void. */
const struct data_type *catalog_type(struct catalog *catalog, Dwarf_Die *die);
/* The type of a variable or member, or of a function's result. */
const struct data_type *catalog_type_of(struct catalog *catalog, Dwarf_Die *die);
const struct data_type *catalog_target(struct catalog *catalog, const struct data_type *pointer);
const struct data_type *catalog_result(struct catalog *catalog, const struct data_type *function);

void catalog_free(struct catalog *catalog);

/* Each unit describes its types anew. This is the same for all copies. */
struct type_identity {
	uint64_t layout, name;
};
struct type_identity identity_of(const struct data_type *type);
/* Equal for types that same_layout() takes for one. */
uint64_t layout_of(const struct data_type *type);
/* Whether two types differ at most in the typedef that names them. */
bool same_layout(const struct data_type *a, const struct data_type *b);

static inline bool has_members(const struct data_type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool is_aggregate(const struct data_type *type)
{
	return has_members(type) || type->kind == TYPE_ARRAY;
}

/* Passes on whether an allocation worked, and remembers if not. */
static inline bool allocated(struct catalog *catalog, bool worked)
{
	catalog->out_of_memory |= !worked;
	return worked;
}
