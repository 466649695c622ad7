/*
 * An object's symbols, from whichever source. A reader adds entries in any order; finishing the table sorts them and
 * settles their sizes. Choosing among aliases needs their demangled names, so
 * where the choice does not change the symbol's range it is put off until the name is asked for.
 */
#pragma once

#include <stdatomic.h>

#include "symbols/index/index_file.h"
#include "symbols/names/demangle.h"
#include "symbols/range_map.h"
#include "symbols/symbol.h"

/* Among aliases the higher bit decides first. */
enum { RANK_GLOBAL = 1, RANK_NOT_WEAK = 2, RANK_TYPED = 4, RANK_SIZED = 8 };
enum { RANK_STUB = RANK_GLOBAL | RANK_NOT_WEAK | RANK_TYPED };

struct symbol_entry {
	uint64_t start, end; /* equal if the size is unknown */
	const char *name;    /* must outlive the table */
	uint32_t order;	     /* set by symbol_table_add() */
	uint8_t rank;
	uint8_t origin; /* which of a file's tables it comes from */
	bool plt;	/* "@plt" is to follow the name */
	char letter;	/* its type in kallsyms, which decides nothing; else 0 */
};

enum overlap_rule {
	INNERMOST_WINS, /* entries with one start are aliases, and one without a size reaches to the next */
	FUNCTIONS_WIN,	/* the same, but a mere label within a symbol that has a size is dropped */
	LATEST_WINS,	/* each entry is a symbol, and covers those that were added before it */
};

/* The local symbols from this order on come from this source file. */
struct symbol_source {
	uint32_t first;
	const char *file;
};

/* Zeroed, it is empty. Once finished, any thread may use it. */
struct symbol_table {
	VEC(struct symbol_entry) entries;
	VEC(struct symbol_source) sources;
	size_t count;
	struct symbol *symbols;
	struct address_index index; /* of the symbols, where the one that starts last wins; freed with them */
	struct range_map covered;   /* the symbols that may win where a later one has started */
	uint32_t *first_entries;    /* of each symbol, and one more */
	_Atomic(char *) *names;
	const struct demangler *demangler; /* NULL if names stay raw */
	atomic_bool out_of_memory;	   /* some name stayed raw for that reason */

	/* If it comes from an earlier run, its arrays lie in this file, and its texts count from `text_base`. */
	struct index_file file;
	uintptr_t text_base;
	const uint32_t *saved_names; /* by symbol; 0 if none was saved */
};

/* An entry's name, or a source's file. */
static inline const char *table_text(const struct symbol_table *table, const char *text)
{
	return (const char *)(table->text_base + (uintptr_t)text);
}

/* Both give false when memory runs out. */
bool symbol_table_add(struct symbol_table *table, struct symbol_entry entry);
bool symbol_table_finish(struct symbol_table *table, enum overlap_rule rule);
/* While entries are still being added: the raw name of the best one that starts here, or "". It walks them all. */
const char *symbol_table_alias_at(struct symbol_table *table, uint64_t start);
void symbol_table_free(struct symbol_table *table);

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
const char *symbol_table_name(struct symbol_table *table, const struct symbol *symbol);

/* The alias that gives the symbol its name. */
const struct symbol_entry *symbol_table_entry(struct symbol_table *table, const struct symbol *symbol);

static inline bool symbol_has_aliases(const struct symbol_table *table, const struct symbol *symbol)
{
	const uint32_t *first = &table->first_entries[symbol - table->symbols];
	return first[1] - first[0] > 1;
}

/* That of an inlined call is in no table. */
static inline bool symbol_table_holds(const struct symbol_table *table, const struct symbol *symbol)
{
	return (uintptr_t)symbol - (uintptr_t)table->symbols < table->count * sizeof *symbol;
}
