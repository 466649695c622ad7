/* A finished symbol table as the contents of an index file. */
#pragma once

#include "symbols/symbol_table.h"

/* With the names that have been demangled so far. */
void print_symbol_table(struct out *out, const struct symbol_table *table);
/* `table` is empty, and takes the file over. False if there is none, or when memory runs out; it then stays empty. */
bool symbol_table_adopt(struct symbol_table *table, struct index_file file);
