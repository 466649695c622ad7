#include "symbols/dwarf/source.h"

#include <dwarf.h>

#include "base/parallel.h"
#include "base/table.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/dwarf_units.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/store.h"

/* An inlined call. */
struct scope {
	Dwarf_Die die;
	uint32_t caller;  /* the scope that it lies in, or NO_RANGE */
	const char *name; /* once asked for */
};

struct unit {
	Dwarf_Die die; /* with split DWARF, the skeleton's */
	bool indexed;
	struct split_unit *split;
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
	bool failed; /* memory ran out, so `dwarf` is no longer fit for use */
	VEC(struct unit) units;
	struct range_map unit_ranges;
	struct split_package package;

	struct table readable_names; /* by the address of the name in the debug information */
	struct interner names;
	struct table symbols; /* by function and name */
	struct arena arena;
};

static bool add_units(void *context)
{
	struct source_index *index = context;
	if (!(index->dwarf = open_dwarf_for_inlines(index->object)))
		return true;
	AUTO_VEC struct dies roots = { 0 };
	if (!list_units(index->object, index->dwarf, &roots, &index->unit_ranges))
		return false;
	vec_each(root, &roots)
		if (!vec_append(&index->units, (struct unit){ *root }))
			return false;
	return true;
}

static struct source_index *index_of(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (!once_begin(&contents->source_once))
		return contents->source;
	struct source_index *index = malloc(sizeof *index);
	if (index)
		*index = (struct source_index){ .lock = BUSY_LOCK, .object = object };
	if (!index || !guard_dwarf(add_units, index))
		note_no_memory(object);
	else if (index->dwarf)
		contents->source = TAKE(index);
	source_index_free(index);
	once_end(&contents->source_once);
	return contents->source;
}

static void note_too_deep(const struct object *object, const char *what, int limit)
{
	notes_add(object_notes(object), NOTE_WARNING,
		  "%s: %s are nested more than %d deep, so some inlined calls are left out", object->path, what, limit);
}

static bool add_scope(struct unit *unit, Dwarf_Die *die, uint32_t caller, uint32_t depth)
{
	struct range model = { .value = (uint32_t)unit->scopes.count, .priority = depth };
	if (!vec_append(&unit->scopes, (struct scope){ *die, caller }))
		return false;
	return unit->split ? split_unit_add_ranges(unit->split, die, model, &unit->innermost)
			   : add_die_ranges(&unit->innermost, die, model.value, model.priority);
}

/* Where the walk of a unit stands. */
struct nesting {
	uint32_t caller; /* the innermost scope, or NO_RANGE */
	uint32_t entries, calls;
};

/* False when memory runs out. */
static bool index_children(const struct object *object, struct unit *unit, Dwarf_Die *parent, struct nesting outer)
{
	Dwarf_Die die;
	int result = dwarf_child(parent, &die);
	if (result == 0 && outer.entries == MAX_DIE_DEPTH) {
		note_too_deep(object, "its debug entries", MAX_DIE_DEPTH);
		return true;
	}
	for (; result == 0; result = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (!may_hold_code(&die, tag))
			continue;
		struct nesting inner = tag == DW_TAG_subprogram ? (struct nesting){ NO_RANGE } : outer;
		inner.entries = outer.entries + 1;
		if (tag == DW_TAG_inlined_subroutine) {
			if (inner.calls++ == MAX_INLINE_DEPTH) {
				note_too_deep(object, "calls", MAX_INLINE_DEPTH);
				continue;
			}
			inner.caller = (uint32_t)unit->scopes.count;
			if (!add_scope(unit, &die, outer.caller, outer.entries))
				return false;
		}
		if (!index_children(object, unit, &die, inner))
			return false;
	}
	if (result < 0)
		note_bad_dwarf(object);
	return true;
}

static void index_unit(struct source_index *index, struct unit *unit)
{
	unit->indexed = true;
	if (is_skeleton(&unit->die) && !(unit->split = split_unit_open(index->object, &index->package, &unit->die)) &&
	    !note_unreadable_file(index->object))
		notes_add(
			object_notes(index->object), NOTE_WARNING,
			"%s: inlined calls may be missing; put the .dwo files or the .dwp file of this build beside it",
			index->object->path);
	if (!index_children(index->object, unit, unit->split ? &unit->split->root : &unit->die,
			    (struct nesting){ NO_RANGE }) ||
	    !range_map_finish(&unit->innermost)) {
		vec_free(&unit->innermost);
		note_no_memory(index->object);
	}
}

/* One question about an address, and its answer. */
struct query {
	struct source_index *index;
	struct unit *unit;
	uint64_t address; /* an ELF address */
	const struct symbol *function, **calls;
	uint32_t depth; /* asked for, or found */
	struct source_line line;
	const char *directory;
};

/* Calls `answer` with the query if some unit holds the object's address. It gives false when memory runs out. */
static void ask(struct object *object, uint64_t address, bool (*answer)(void *query), struct query *query)
{
	struct source_index *index = query->index = index_of(object);
	if (!index || !object_to_elf_address(object, address, &query->address))
		return;
	uint32_t number = range_map_find(&index->unit_ranges, query->address);
	if (number == NO_RANGE)
		return;
	query->unit = &index->units.items[number];
	pthread_mutex_lock(&index->lock);
	if (!index->failed && (index->failed = !guard_dwarf(answer, query)))
		note_no_memory(object);
	pthread_mutex_unlock(&index->lock);
}

static uint32_t innermost_scope(const struct query *query)
{
	if (!query->unit->indexed)
		index_unit(query->index, query->unit);
	return range_map_find(&query->unit->innermost, query->address);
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
		AUTO_FREE char *demangled = NULL;
		if (object_demangles(index->object) && !demangle(name, &demangled))
			return NULL;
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

static bool find_calls(void *context)
{
	struct query *query = context;
	for (uint32_t at = innermost_scope(query); at != NO_RANGE; query->depth++) {
		struct scope *scope = &query->unit->scopes.items[at];
		query->calls[query->depth] =
			inlined_symbol(query->index, query->function, scope_name(query->index, scope));
		if (!query->calls[query->depth])
			return false;
		at = scope->caller;
	}
	return true;
}

uint32_t object_inlined_calls(struct object *object, uint64_t address, const struct symbol *function,
			      const struct symbol *calls[MAX_INLINE_DEPTH])
{
	struct query query = { .function = function, .calls = calls };
	if (!object->contents->store->options.without_inlines)
		ask(object, address, find_calls, &query);
	return query.depth;
}

static struct source_line instruction_line(struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line = 0;
	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line };
}

static struct source_line call_line(struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_filesrc(files, (size_t)file, NULL, NULL), .line = (uint32_t)line };
}

static bool find_line(void *context)
{
	struct query *query = context;
	struct unit *unit = query->unit;
	load_line_tables(query->index->object);
	if (!query->depth) {
		query->line = instruction_line(unit, query->address);
		return true;
	}
	uint32_t at = innermost_scope(query);
	while (at != NO_RANGE && --query->depth)
		at = unit->scopes.items[at].caller;
	if (at != NO_RANGE)
		query->line = call_line(unit, &unit->scopes.items[at].die);
	return true;
}

struct source_line object_source_line(struct object *object, uint64_t address, uint32_t depth)
{
	struct query query = { .depth = depth };
	ask(object, address, find_line, &query);
	struct source_line found = query.line;
	if (found.path)
		found.shown_path =
			object->contents->store->options.full_source_paths ? found.path : base_name(found.path);
	return found;
}

static bool find_directory(void *context)
{
	struct query *query = context;
	query->directory = text_attribute(&query->unit->die, DW_AT_comp_dir);
	return true;
}

const char *object_source_directory(struct object *object, uint64_t address)
{
	struct query query = { 0 };
	ask(object, address, find_directory, &query);
	return query.directory;
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	vec_each(unit, &index->units) {
		vec_free(&unit->scopes);
		vec_free(&unit->innermost);
		split_unit_close(unit->split);
	}
	split_package_free(&index->package);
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
