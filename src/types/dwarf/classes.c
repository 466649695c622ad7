/* Tells classes apart by their scopes, and finds the one unit that defines a class which others only declare. */
#include "types/dwarf/index.h"

enum { BY_PATH, BY_NAME };

/* In the table: different definitions have this path, or different paths this name. */
static const struct named_scope several;

static int compare_entries(const void *die, const void *scope)
{
	return COMPARE((uintptr_t)die, (uintptr_t)((const struct named_scope *)scope)->die);
}

static const struct named_scope *scope_in(const struct die_index *index, const void *die)
{
	const struct named_scope *scopes = index->scopes.items;
	return scopes ? bsearch(die, scopes, index->scopes.count, sizeof *scopes, compare_entries) : NULL;
}

bool add_named_scope(struct die_index *index, Dwarf_Die *die, int tag, uint32_t *parent)
{
	if (tag != DW_TAG_namespace && tag != DW_TAG_structure_type && tag != DW_TAG_class_type &&
	    tag != DW_TAG_union_type)
		return true;
	struct named_scope scope = { die->addr, entry_name(die), .parent = *parent, .size = -1 };
	Dwarf_Die declaration;
	const struct named_scope *declared =
		dwarf_hasattr(die, DW_AT_specification) && referenced_die(die, DW_AT_specification, &declaration)
			? scope_in(index, declaration.addr)
			: NULL;
	scope.parent = declared ? declared->parent : scope.parent;
	scope.name = scope.name ?: tag == DW_TAG_namespace ? "(anonymous namespace)" : NULL;
	if (!scope.name)
		return true;
	scope.path = hash_text(scope.parent ? index->scopes.items[scope.parent - 1].path + 1 : 0, scope.name);
	if (tag != DW_TAG_namespace && !dwarf_hasattr(die, DW_AT_declaration))
		scope.size = dwarf_bytesize(die);
	*parent = (uint32_t)index->scopes.count + 1;
	return vec_append(&index->scopes, scope);
}

bool add_classes(struct dwarf_program *dwarf, const struct die_index *skimmed)
{
	vec_each(scope, &skimmed->scopes) {
		if (scope->size < 0)
			continue;
		union table_value *known = table_put(&dwarf->classes, scope->path, BY_PATH);
		if (!known)
			return false;
		const struct named_scope *first = known->pointer;
		known->pointer = (void *)(!first ? scope : first->size == scope->size ? first : &several);
		if (first)
			continue;
		known = table_put(&dwarf->classes, hash_text(0, scope->name), BY_NAME);
		if (!known || !vec_append(&dwarf->everywhere.structs, scope->die))
			return false;
		known->pointer = (void *)(known->pointer ? &several : scope);
	}
	return true;
}

/* NULL for a class in a function. */
static const struct named_scope *scope_of(struct lane *lane, Dwarf_Die *die, const struct die_index **index)
{
	struct dwarf_program *dwarf = lane->program->dwarf;
	Dwarf_Die root;
	uint64_t place = dwarf_diecu(die, &root, NULL, NULL)
				 ? table_get(&dwarf->units_by_root, (uintptr_t)root.addr, 0).number
				 : 0;
	if (!place)
		return NULL;
	*index = skim_unit(lane, &dwarf->units.items[place - 1]);
	return scope_in(*index, die->addr);
}

static const struct named_scope *look_up(struct lane *lane, uint64_t key, uint64_t by)
{
	skim_all_units(lane);
	return table_get(&lane->program->dwarf->classes, key, by).pointer;
}

static union type_ref class_with_path(struct lane *lane, uint64_t path)
{
	const struct named_scope *scope = look_up(lane, path, BY_PATH);
	return (union type_ref){ lane_die(lane, scope ? scope->die : NULL) };
}

union type_ref find_definition(struct lane *lane, Dwarf_Die *declaration)
{
	const struct die_index *index;
	const struct named_scope *scope = scope_of(lane, declaration, &index);
	return scope ? class_with_path(lane, scope->path) : (union type_ref){ 0 };
}

union type_ref find_dwarf_struct(struct lane *lane, const char *name)
{
	return class_with_path(lane, hash_text(0, name));
}

const char *dwarf_telling_scopes(struct lane *lane, union type_ref ref)
{
	const struct die_index *index;
	const struct named_scope *scope =
		dwarf_types.language(&lane->catalog, ref) == LANGUAGE_C ? NULL : scope_of(lane, &ref.die, &index);
	const char *text = "";
	if (!scope || !scope->parent || look_up(lane, hash_text(0, scope->name), BY_NAME) != &several)
		return text;
	while (text && scope->parent) {
		scope = &index->scopes.items[scope->parent - 1];
		text = arena_printf(&lane->catalog.arena, "%s::%s", scope->name, text);
	}
	return allocated(&lane->catalog, text) ? text : "";
}

const char *outermost_scope(struct catalog *catalog, union type_ref ref)
{
	const struct die_index *index;
	const struct named_scope *inner = scope_of(lane_of_catalog(catalog), &ref.die, &index), *scope = inner;
	while (scope && scope->parent)
		scope = &index->scopes.items[scope->parent - 1];
	return !scope || scope == inner ? NULL : scope->name;
}

/* After link-time optimisation a unit has code, and others have its types. */
const struct die_index *unit_with_structs(struct lane *lane, const struct die_index *unit)
{
	return unit->structs.count && !lane->program->dwarf->has_type_units ? unit : skim_all_units(lane);
}
