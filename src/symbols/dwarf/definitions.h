/* The names of the functions that some units define, whether or not their code was kept. */
#pragma once

#include "base/interner.h"
#include "symbols/dwarf/dwarf_units.h"
#include "symbols/elf/image.h"

/* Zeroed, it is empty. */
struct definitions {
	struct interner names;
};

/* False when memory runs out. */
MUST_CHECK bool definitions_add(struct definitions *definitions, Dwarf_Die *root);
bool definitions_hold(const struct definitions *definitions, const char *symbol);
void definitions_free(struct definitions *definitions);

/* Symbols may have a version after them, or the suffix of a copy that the compiler made. */
bool is_same_function(const char *symbol, const char *other);
/* GNU ld does not, so then only the compiler does, within a unit. */
bool linker_folds_code(struct image *image);
