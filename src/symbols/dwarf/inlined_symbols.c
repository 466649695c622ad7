/* A symbol for each name that is inlined into a function. It has that function's range, and is in no table. */
#include "symbols/store.h"

struct inlined_symbol {
	struct symbol symbol;
	const char *name;
};

struct inlined_names {
	struct table symbols; /* by function, and by any address that the name has come with */
	struct interner names;
	struct arena arena;
};

static const struct symbol *find_or_add(struct inlined_names *all, const struct symbol *function, const char *name)
{
	void *symbol = table_get(&all->symbols, (uintptr_t)function, (uintptr_t)name).pointer;
	if (symbol)
		return symbol;
	const char *only_copy = intern_string(&all->names, name);
	union table_value *known =
		only_copy ? table_put(&all->symbols, (uintptr_t)function, (uintptr_t)only_copy) : NULL;
	if (known && !known->pointer)
		known->pointer = arena_copy(&all->arena, &(struct inlined_symbol){ *function, only_copy },
					    sizeof(struct inlined_symbol));
	symbol = known ? known->pointer : NULL;
	union table_value *alias = symbol ? table_put(&all->symbols, (uintptr_t)function, (uintptr_t)name) : NULL;
	return alias ? alias->pointer = symbol : NULL;
}

const struct symbol *inlined_symbol(struct object *object, const struct symbol *function, const char *name)
{
	struct object_contents *contents = object->contents;
	pthread_mutex_lock(&contents->inlined_names_lock);
	if (!contents->inlined_names)
		contents->inlined_names = calloc(1, sizeof *contents->inlined_names);
	const struct symbol *symbol =
		contents->inlined_names ? find_or_add(contents->inlined_names, function, name) : NULL;
	pthread_mutex_unlock(&contents->inlined_names_lock);
	return symbol;
}

const char *inlined_symbol_name(const struct symbol *symbol)
{
	return ((const struct inlined_symbol *)symbol)->name;
}

void inlined_names_free(struct inlined_names *names)
{
	if (!names)
		return;
	table_free(&names->symbols);
	interner_free(&names->names);
	arena_free(&names->arena);
	free(names);
}
