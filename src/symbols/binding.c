#include "symbols/binding.h"

#include <ctype.h>

#include "symbols/store.h"

uint8_t symbol_binding(struct object *object, const struct symbol *symbol)
{
	struct symbol_table *table = object_table(object);
	if (!symbol_table_holds(table, symbol))
		symbol = symbol_table_find(table, symbol->start);
	const struct symbol_entry *entry = symbol ? symbol_table_entry(table, symbol) : NULL;
	if (entry && entry->letter)
		return entry->letter == 'W' ? STB_WEAK : isupper((uint8_t)entry->letter) ? STB_GLOBAL : STB_LOCAL;
	/* Lists of generated code tell none. */
	if (!entry || !entry->rank || entry->rank & RANK_GLOBAL)
		return STB_GLOBAL;
	return entry->rank & RANK_NOT_WEAK ? STB_LOCAL : STB_WEAK;
}
