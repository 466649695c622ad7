#include "symbols/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>

#include "base/table.h"
#include "symbols/demangle.h"
#include "symbols/store.h"

enum { MAX_DIE_DEPTH = 1024 };

/* An inlined call. */
struct scope {
	Dwarf_Die die;
	uint32_t caller;  /* the scope that it lies in, or NO_RANGE */
	const char *name; /* once asked for */
};

struct unit {
	Dwarf_Die die; /* with split DWARF, the skeleton's */
	bool indexed;
	VEC(struct scope) scopes;
	struct range_map innermost;
};

struct inlined_symbol {
	struct symbol symbol;
	const char *name;
};

/* libdw fills caches as it reads, so the lock covers every use. */
struct source_index {
	pthread_mutex_t lock;
	struct object *object;
	Dwarf *dwarf;
	VEC(struct unit) units;
	struct range_map unit_ranges;

	struct table readable_names; /* by the address of the name in the debug information */
	struct interner names;
	struct table symbols; /* by function and name */
	struct arena arena;
};

static bool add_ranges(struct range_map *map, Dwarf_Die *die, uint32_t value, uint32_t priority)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		/* Linkers move the ranges of discarded functions to 0 or 1. */
		if (start > 1 && !range_map_add(map, (struct range){ start, end, value, priority }))
			return false;
	}
	return true;
}

static bool list_units(struct source_index *index)
{
	struct unit unit = { 0 };
	uint8_t type;
	for (Dwarf_CU *cu = NULL; dwarf_get_units(index->dwarf, cu, &cu, NULL, &type, &unit.die, NULL) == 0;) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		/* Of the units that each have a copy of one function, the linker kept the first one's. */
		uint32_t number = (uint32_t)index->units.count;
		if (!vec_append(&index->units, unit) || !add_ranges(&index->unit_ranges, &unit.die, number, ~number))
			return false;
	}
	return range_map_finish(&index->unit_ranges);
}

static struct source_index *index_of(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (!once_begin(&contents->source_once))
		return contents->source;
	Dwarf *dwarf = open_dwarf_without_locations(object);
	struct source_index *index = dwarf ? malloc(sizeof *index) : NULL;
	if (index)
		*index = (struct source_index){ .lock = PTHREAD_MUTEX_INITIALIZER, .object = object, .dwarf = dwarf };
	else
		object_close_dwarf(dwarf);
	if (index && list_units(index)) {
		contents->source = index;
	} else if (dwarf) {
		source_index_free(index);
		note_no_memory(object);
	}
	once_end(&contents->source_once);
	return contents->source;
}

static bool may_hold_code(Dwarf_Die *die, int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
		return !dwarf_hasattr(die, DW_AT_declaration);
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return true;
	default:
		return false;
	}
}

static bool index_children(struct unit *unit, Dwarf_Die *parent, uint32_t caller, uint32_t depth)
{
	Dwarf_Die die;
	if (depth == MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
		return true;
	do {
		int tag = dwarf_tag(&die);
		if (!may_hold_code(&die, tag))
			continue;
		uint32_t scope = tag == DW_TAG_subprogram ? NO_RANGE : caller;
		if (tag == DW_TAG_inlined_subroutine) {
			scope = (uint32_t)unit->scopes.count;
			if (!vec_append(&unit->scopes, (struct scope){ die, caller }) ||
			    !add_ranges(&unit->innermost, &die, scope, depth))
				return false;
		}
		if (!index_children(unit, &die, scope, depth + 1))
			return false;
	} while (dwarf_siblingof(&die, &die) == 0);
	return true;
}

static const char *text_attribute(Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* libdw opens the .dwo file itself, so make sure first that opening it cannot block. */
static bool find_split_unit(const struct source_index *index, Dwarf_Die *skeleton, const char *name, Dwarf_Die *split)
{
	Dwarf_Attribute attribute;
	const char *directory =
		name[0] == '/' ? NULL : dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	char path[PATH_SIZE];
	struct stat status;
	if (snprintf(path, sizeof path, "%s%s%s", directory ? directory : "", directory ? "/" : "", name) < PATH_SIZE &&
	    stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL) == 0 && split->addr)
		return true;
	notes_add(index->object->contents->store->recording->notes, NOTE_WARNING,
		  "%s: inlined calls are missing, as .dwo files of this build are not where the compiler wrote them",
		  index->object->path);
	return false;
}

static void index_unit(const struct source_index *index, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die root = unit->die;
	unit->indexed = true;
	if (dwarf_attr(&root, DW_AT_dwo_name, &attribute) || dwarf_attr(&root, DW_AT_GNU_dwo_name, &attribute)) {
		const char *name = dwarf_formstring(&attribute);
		if (!name || !find_split_unit(index, &unit->die, name, &root))
			return;
	}
	if (!index_children(unit, &root, NO_RANGE, 0) || !range_map_finish(&unit->innermost)) {
		vec_free(&unit->innermost);
		note_no_memory(index->object);
	}
}

/* Turns the object's address into an ELF address, and locks the index if it gives a unit. */
static struct unit *lock_unit(struct object *object, uint64_t *address)
{
	struct source_index *index = index_of(object);
	if (!index || !object_to_elf_address(object, *address, address))
		return NULL;
	uint32_t number = range_map_find(&index->unit_ranges, *address);
	if (number == NO_RANGE)
		return NULL;
	pthread_mutex_lock(&index->lock);
	return &index->units.items[number];
}

static uint32_t innermost_scope(const struct source_index *index, struct unit *unit, uint64_t address)
{
	if (!unit->indexed)
		index_unit(index, unit);
	return range_map_find(&unit->innermost, address);
}

/* Equal names have equal pointers. NULL when memory runs out. */
static const char *scope_name(struct source_index *index, struct scope *scope)
{
	static const uint32_t attributes[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	if (scope->name)
		return scope->name;
	const char *name = NULL;
	for (size_t i = 0; !name && i < COUNT_OF(attributes); i++)
		name = text_attribute(&scope->die, attributes[i]);
	name = name ? name : "??";
	union table_value *readable = table_put(&index->readable_names, (uintptr_t)name, 0);
	if (readable && !readable->pointer) {
		AUTO_FREE char *demangled =
			index->object->contents->store->options.keep_mangled ? NULL : demangle(name);
		readable->pointer = (void *)intern_string(&index->names, demangled ? demangled : name);
	}
	return scope->name = readable ? readable->pointer : NULL;
}

static const struct symbol *inlined_symbol(struct source_index *index, const struct symbol *function, const char *name)
{
	union table_value *known = name ? table_put(&index->symbols, (uintptr_t)function, (uintptr_t)name) : NULL;
	if (known && !known->pointer)
		known->pointer = arena_copy(&index->arena, &(struct inlined_symbol){ *function, name },
					    sizeof(struct inlined_symbol));
	return known ? known->pointer : NULL;
}

const char *inlined_symbol_name(const struct symbol *symbol)
{
	return ((const struct inlined_symbol *)symbol)->name;
}

uint32_t object_inlined_calls(struct object *object, uint64_t address, const struct symbol *function,
			      const struct symbol *calls[MAX_INLINE_DEPTH])
{
	struct unit *unit = object->contents->store->options.without_inlines ? NULL : lock_unit(object, &address);
	if (!unit)
		return 0;
	struct source_index *index = object->contents->source;
	uint32_t count = 0;
	for (uint32_t at = innermost_scope(index, unit, address); at != NO_RANGE && count < MAX_INLINE_DEPTH;
	     at = unit->scopes.items[at].caller) {
		calls[count] = inlined_symbol(index, function, scope_name(index, &unit->scopes.items[at]));
		if (!calls[count]) {
			note_no_memory(object);
			break;
		}
		count++;
	}
	pthread_mutex_unlock(&index->lock);
	return count;
}

static struct source_line instruction_line(struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line = 0;
	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line };
}

static struct source_line call_line(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Die root;
	Dwarf_Files *files;
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
	    !dwarf_diecu(call, &root, NULL, NULL) || dwarf_getsrcfiles(&root, &files, NULL) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_filesrc(files, (size_t)file, NULL, NULL), .line = (uint32_t)line };
}

struct source_line object_source_line(struct object *object, uint64_t address, uint32_t depth)
{
	struct unit *unit = lock_unit(object, &address);
	struct source_line found = { 0 };
	if (!unit)
		return found;
	struct source_index *index = object->contents->source;
	if (depth) {
		uint32_t at = innermost_scope(index, unit, address);
		while (at != NO_RANGE && --depth)
			at = unit->scopes.items[at].caller;
		if (at != NO_RANGE)
			found = call_line(&unit->scopes.items[at].die);
	} else {
		found = instruction_line(unit, address);
	}
	pthread_mutex_unlock(&index->lock);
	if (found.path)
		found.shown_path =
			object->contents->store->options.full_source_paths ? found.path : base_name(found.path);
	return found;
}

const char *object_source_directory(struct object *object, uint64_t address)
{
	struct unit *unit = lock_unit(object, &address);
	if (!unit)
		return NULL;
	const char *directory = text_attribute(&unit->die, DW_AT_comp_dir);
	pthread_mutex_unlock(&object->contents->source->lock);
	return directory;
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	vec_each(unit, &index->units) {
		vec_free(&unit->scopes);
		vec_free(&unit->innermost);
	}
	vec_free(&index->units);
	vec_free(&index->unit_ranges);
	table_free(&index->readable_names);
	table_free(&index->symbols);
	interner_free(&index->names);
	arena_free(&index->arena);
	object_close_dwarf(index->dwarf);
	pthread_mutex_destroy(&index->lock);
	free(index);
}
