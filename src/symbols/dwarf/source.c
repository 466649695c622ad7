#include "symbols/dwarf/source.h"

#include <dwarf.h>

#include "base/parallel.h"
#include "base/table.h"
#include "symbols/dwarf/definitions.h"
#include "symbols/dwarf/dwarf_units.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/go_table.h"
#include "symbols/names/demangle.h"
#include "symbols/store.h"

/* An inlined call. */
struct scope {
	Dwarf_Die die;
	uint32_t caller;  /* the scope that it lies in, or NO_RANGE */
	const char *name; /* once asked for */
};

struct unit {
	Dwarf_Off offset;
	Dwarf_Die die; /* in its lane's handle, once that has found it; with split DWARF, the skeleton's */
	bool indexed;
	struct split_unit *split;
	VEC(struct scope) scopes;
	struct range_map innermost;
	bool lists_definitions;
	struct definitions definitions;
	struct dies functions;
	struct range_map function_ranges;
	struct table entries; /* where those start; only while the unit is being indexed */
};

/* libdw fills caches as it reads, so a lock covers every use of a handle. The units are dealt out to several. */
struct lane {
	pthread_mutex_t lock;
	Dwarf *dwarf; /* once a unit needs it */
	bool failed;  /* memory ran out, so `dwarf` is no longer fit for use */
	struct split_package package;
	struct table readable_names; /* by the address of the name in the debug information */
	struct arena arena;
};

enum { LANES = 16 };

struct source_index {
	struct object *object;
	VEC(struct unit) units;
	struct range_map unit_ranges;
	bool has_skeletons;	  /* each lane would read their package anew */
	struct lane lanes[LANES]; /* the first has listed the units */
	struct once definitions_once;
	struct definitions definitions; /* in all units; only if the linker may have folded functions */
};

static bool add_units(void *context)
{
	struct source_index *index = context;
	if (!(index->lanes->dwarf = object_open_dwarf(index->object, SECTIONS_OF_INLINES)))
		return true;
	AUTO_VEC struct dies roots = { 0 };
	if (!list_units(index->object, index->lanes->dwarf, &roots, &index->unit_ranges))
		return false;
	vec_each(root, &roots) {
		index->has_skeletons |= is_skeleton(root);
		if (!vec_append(&index->units, (struct unit){ dwarf_dieoffset(root) }))
			return false;
	}
	return true;
}

static struct source_index *index_of(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (!once_done(&contents->source_once))
		load_debug_sections(object, SECTIONS_OF_INLINES);
	if (!once_begin(&contents->source_once))
		return contents->source;
	struct source_index *index = malloc(sizeof *index);
	if (index)
		*index = (struct source_index){ object };
	for (size_t i = 0; index && i < LANES; i++)
		index->lanes[i].lock = (pthread_mutex_t)BUSY_LOCK;
	if (!index || !guard_dwarf(add_units, index))
		note_no_memory(object);
	else if (index->lanes->dwarf)
		contents->source = TAKE(index);
	source_index_free(index);
	once_end(&contents->source_once);
	return contents->source;
}

static void note_too_deep(const struct object *object, const char *what, int limit)
{
	object_distrust_memos(object);
	notes_add(object_notes(object), NOTE_WARNING,
		  "%s: %s are nested more than %d deep, so some inlined calls are left out", object->path, what, limit);
}

static bool add_scope(struct unit *unit, Dwarf_Die *die, uint32_t caller, uint32_t depth)
{
	struct code_range model = { .value = (uint32_t)unit->scopes.count, .priority = depth };
	if (!vec_append(&unit->scopes, (struct scope){ *die, caller }))
		return false;
	return unit->split ? split_unit_add_ranges(unit->split, die, model, &unit->innermost)
			   : add_die_ranges(&unit->innermost, die, model.value, model.priority);
}

/* Functions that were folded into one may all claim its code. The first has it. */
static bool add_function(struct unit *unit, Dwarf_Die *die, bool *is_repeat)
{
	size_t known = unit->function_ranges.count;
	struct code_range model = { .value = (uint32_t)unit->functions.count };
	if (!(unit->split ? split_unit_add_ranges(unit->split, die, model, &unit->function_ranges)
			  : add_die_ranges(&unit->function_ranges, die, model.value, 0)))
		return false;
	if (unit->function_ranges.count == known)
		return true;
	union table_value *claims = table_put(&unit->entries, unit->function_ranges.items[known].start, 0);
	if ((*is_repeat = claims && claims->number++))
		unit->function_ranges.count = known;
	return claims && vec_append(&unit->functions, *die);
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
		bool is_repeat = false;
		if (tag == DW_TAG_subprogram && !add_function(unit, &die, &is_repeat))
			return false;
		if (is_repeat)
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

static void index_unit(struct source_index *index, struct lane *lane, struct unit *unit)
{
	unit->indexed = true;
	if (is_skeleton(&unit->die))
		object_distrust_memos(index->object);
	if (is_skeleton(&unit->die) && !(unit->split = split_unit_open(index->object, &lane->package, &unit->die)) &&
	    !note_unreadable_file(index->object))
		notes_add(
			object_notes(index->object), NOTE_WARNING,
			"%s: inlined calls may be missing; put the .dwo files or the .dwp file of this build beside it",
			index->object->path);
	if (!index_children(index->object, unit, unit->split ? &unit->split->root : &unit->die,
			    (struct nesting){ NO_RANGE }) ||
	    !range_map_finish(&unit->innermost) || !range_map_finish(&unit->function_ranges)) {
		vec_free(&unit->innermost);
		vec_free(&unit->function_ranges);
		note_no_memory(index->object);
	}
	table_free(&unit->entries);
}

/* One question about an address. */
struct query {
	struct source_index *index;
	struct lane *lane;
	struct unit *unit;
	uint64_t address; /* an ELF address */
	uint32_t depth;
	const char *alias;		   /* the raw name of the symbol there, if it has others */
	bool (*work)(struct query *query); /* false when memory runs out */
	go_question *ask_go;		   /* in place of that, for a Go program without DWARF; or NULL */
	struct answer *answer;
};

static uint32_t innermost_scope(const struct query *query)
{
	if (!query->unit->indexed)
		index_unit(query->index, query->lane, query->unit);
	return range_map_find(&query->unit->innermost, query->address);
}

static bool list_all_definitions(void *context)
{
	const struct query *query = context;
	vec_each(unit, &query->index->units) {
		Dwarf_Die root;
		if (dwarf_offdie(query->lane->dwarf, unit->offset, &root) &&
		    !definitions_add(&query->index->definitions, &root))
			return false;
	}
	return true;
}

/*
 * Identical functions may have been folded into one, whose symbol is named after one and whose entry describes another.
 * Unlike a mere alias, the former then has a definition of its own. False when memory runs out.
 */
static bool check_for_folding(struct query *query, bool *is_another)
{
	struct source_index *index = query->index;
	struct unit *unit = query->unit;
	innermost_scope(query);
	uint32_t function = range_map_find(&unit->function_ranges, query->address);
	const char *described = function == NO_RANGE ? NULL : symbol_name_of(&unit->functions.items[function]);
	if (!described || is_same_function(described, query->alias))
		return true;
	if (!unit->lists_definitions &&
	    !definitions_add(&unit->definitions, unit->split ? &unit->split->root : &unit->die))
		return false;
	unit->lists_definitions = true;
	*is_another = definitions_hold(&unit->definitions, query->alias);
	if (*is_another || !linker_folds_code(object_runtime_image(index->object) ?: object_debug_image(index->object)))
		return true;
	bool listed = true;
	if (once_begin(&index->definitions_once)) {
		listed = guard_dwarf(list_all_definitions, query);
		once_end(&index->definitions_once);
	}
	*is_another = definitions_hold(&index->definitions, query->alias);
	return listed;
}

static bool work_in_lane(void *context)
{
	struct query *query = context;
	struct lane *lane = query->lane;
	struct unit *unit = query->unit;
	bool is_another = false;
	if (!lane->dwarf)
		lane->dwarf = object_open_dwarf(query->index->object, SECTIONS_OF_INLINES);
	if (!lane->dwarf || (!unit->die.addr && !dwarf_offdie(lane->dwarf, unit->offset, &unit->die)))
		return true;
	return (!query->alias || check_for_folding(query, &is_another)) && (is_another || query->work(query));
}

static const char *chosen_alias(struct object *object, uint64_t address)
{
	struct symbol_table *table = object_table(object);
	const struct symbol *symbol = symbol_table_find(table, address);
	return symbol && symbol_has_aliases(table, symbol) ? table_text(table, symbol_table_entry(table, symbol)->name)
							   : NULL;
}

/* The answer is empty unless some unit holds the address. `memo` may be NULL. */
static void ask(struct object *object, uint64_t address, struct memo *memo, struct query query)
{
	query.answer->number = query.answer->count = 0;
	if (!object_to_elf_address(object, address, &query.address) ||
	    (memo && memo_find(memo, query.address, query.depth, query.answer)))
		return;
	if (!(query.index = index_of(object))) {
		const struct go_table *go = query.ask_go ? object_go_table(object) : NULL;
		if (go)
			query.ask_go(go, query.address, query.depth, query.answer);
		return;
	}
	query.alias = chosen_alias(object, address);
	uint32_t number = range_map_find(&query.index->unit_ranges, query.address);
	if (number != NO_RANGE) {
		struct lane *lane = query.lane = &query.index->lanes[query.index->has_skeletons ? 0 : number % LANES];
		query.unit = &query.index->units.items[number];
		pthread_mutex_lock(&lane->lock);
		if (!lane->failed && (lane->failed = !guard_dwarf(work_in_lane, &query)))
			note_no_memory(object);
		pthread_mutex_unlock(&lane->lock);
	}
	if (memo)
		memo_add(memo, query.address, query.depth, query.answer);
}

/* NULL when memory runs out. */
static const char *scope_name(const struct query *query, struct scope *scope)
{
	if (scope->name)
		return scope->name;
	const struct demangler *demangler = object_demangler(query->index->object);
	const char *name = symbol_name_of(&scope->die) ?: "??";
	union table_value *readable = table_put(&query->lane->readable_names, (uintptr_t)name, 0);
	if (readable && !readable->pointer) {
		AUTO_FREE char *demangled = NULL;
		if (demangler && !demangle(demangler, name, &demangled))
			return NULL;
		if (demangler && stayed_mangled(demangled ?: name))
			object_distrust_memos(query->index->object);
		readable->pointer = demangled ? arena_string(&query->lane->arena, demangled) : (void *)name;
	}
	return scope->name = readable ? readable->pointer : NULL;
}

static bool find_calls(struct query *query)
{
	for (uint32_t at = innermost_scope(query); at != NO_RANGE; at = query->unit->scopes.items[at].caller) {
		const char *name = scope_name(query, &query->unit->scopes.items[at]);
		if (!name)
			return false;
		query->answer->texts[query->answer->count++] = name;
	}
	return true;
}

uint32_t object_inlined_calls(struct object *object, uint64_t address, const struct symbol *function,
			      const struct symbol *calls[MAX_INLINE_DEPTH])
{
	_Static_assert((int)MAX_INLINE_DEPTH <= (int)MEMO_MOST_TEXTS, "an answer has room for every call");
	struct answer names;
	if (object->contents->store->options.without_inlines)
		return 0;
	ask(object, address, object_memo(object, MEMO_INLINES),
	    (struct query){ .work = find_calls, .ask_go = go_inlined_calls, .answer = &names });
	for (uint32_t depth = 0; depth < names.count; depth++) {
		if (!(calls[depth] = inlined_symbol(object, function, names.texts[depth]))) {
			note_no_memory(object);
			return depth;
		}
	}
	return names.count;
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

static bool find_line(struct query *query)
{
	struct unit *unit = query->unit;
	struct source_line found = { 0 };
	load_debug_sections(query->index->object, SECTIONS_OF_LINES);
	uint32_t at = query->depth ? innermost_scope(query) : NO_RANGE;
	for (uint32_t depth = 1; at != NO_RANGE && depth < query->depth; depth++)
		at = unit->scopes.items[at].caller;
	if (!query->depth)
		found = instruction_line(unit, query->address);
	else if (at != NO_RANGE)
		found = call_line(unit, &unit->scopes.items[at].die);
	query->answer->number = found.line;
	query->answer->count = (query->answer->texts[0] = found.path) != NULL;
	return true;
}

struct source_line object_source_line(struct object *object, uint64_t address, uint32_t depth)
{
	struct answer line;
	ask(object, address, object_memo(object, MEMO_LINES),
	    (struct query){ .depth = depth, .work = find_line, .ask_go = go_source_line, .answer = &line });
	if (!line.count)
		return (struct source_line){ .line = (uint32_t)line.number };
	const char *path = line.texts[0];
	return (struct source_line){ path, object->contents->store->options.full_source_paths ? path : base_name(path),
				     (uint32_t)line.number };
}

bool object_has_lines(struct object *object)
{
	const struct image *debug = object_debug_image(object);
	return (debug && image_find_section(debug, ".debug_info")) || object_go_table(object);
}

static bool find_directory(struct query *query)
{
	query->answer->count = (query->answer->texts[0] = text_attribute(&query->unit->die, DW_AT_comp_dir)) != NULL;
	return true;
}

const char *object_source_directory(struct object *object, uint64_t address)
{
	struct answer directory;
	ask(object, address, NULL, (struct query){ .work = find_directory, .answer = &directory });
	return directory.count ? directory.texts[0] : NULL;
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	vec_each(unit, &index->units) {
		vec_free(&unit->scopes);
		definitions_free(&unit->definitions);
		vec_free(&unit->functions);
		vec_free(&unit->function_ranges);
		table_free(&unit->entries);
		vec_free(&unit->innermost);
		split_unit_close(unit->split);
	}
	for (struct lane *lane = index->lanes; lane < index->lanes + LANES; lane++) {
		split_package_free(&lane->package);
		table_free(&lane->readable_names);
		arena_free(&lane->arena);
		object_close_dwarf(lane->dwarf);
	}
	definitions_free(&index->definitions);
	vec_free(&index->units);
	vec_free(&index->unit_ranges);
	free(index);
}
