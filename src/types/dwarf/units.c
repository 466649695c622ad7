/* A program that DWARF describes: its units, wherever they lie, and what the analysis asks of them. */
#include "symbols/binary.h"
#include "types/dwarf/index.h"
#include "types/flow/function.h"

static bool holds(const struct split_unit *split, const void *address)
{
	return split && (uintptr_t)address - (uintptr_t)split->entries.data < split->entries.size;
}

const struct split_unit *split_unit_of(struct lane *lane, const void *address)
{
	struct dwarf_program *dwarf = lane->program->dwarf;
	if (!dwarf->has_skeletons || holds(dwarf->latest_split, address))
		return dwarf->latest_split;
	vec_each(unit, &dwarf->units)
		if (holds(unit->split, address))
			return dwarf->latest_split = unit->split;
	return NULL;
}

Dwarf_Die lane_die(struct lane *lane, void *address)
{
	const struct split_unit *split = address ? split_unit_of(lane, address) : NULL;
	Dwarf_Die die;
	return address && dwarf_die_addr_die(split ? split->dwarf : lane->dwarf, address, &die) ? die
												: (Dwarf_Die){ 0 };
}

static bool file_unit(struct dwarf_program *dwarf, const struct type_unit *unit)
{
	union table_value *place = table_put(&dwarf->units_by_root, (uintptr_t)unit->root, 0);
	if (place)
		place->number = (uint64_t)(unit - dwarf->units.items) + 1;
	return place;
}

Dwarf_Die unit_root(struct lane *lane, struct type_unit *unit)
{
	struct program *program = lane->program;
	Dwarf_Die root = lane_die(lane, unit->root);
	if (!program->dwarf->has_skeletons || unit->split_sought || !root.addr || !is_skeleton(&root))
		return root;
	unit->split_sought = true;
	if (!(unit->split = split_unit_open(program->object, &program->dwarf->package, &root))) {
		notes_add(object_notes(program->object), NOTE_WARNING,
			  "%s: a .dwo file of it is missing or from another build, so some data types are unknown",
			  program->object->path);
		return root;
	}
	unit->root = unit->split->root.addr;
	allocated(&lane->catalog, file_unit(program->dwarf, unit));
	return unit->split->root;
}

bool add_entry_ranges(struct lane *lane, struct range_map *map, Dwarf_Die *die, uint32_t value, uint32_t priority)
{
	const struct split_unit *split = split_unit_of(lane, die->addr);
	if (!split)
		return add_die_ranges(map, die, value, priority);
	return (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)) ||
	       split_unit_add_ranges(split, die, (struct code_range){ .value = value, .priority = priority }, map);
}

struct code_range first_range(struct lane *lane, Dwarf_Die *die)
{
	AUTO_VEC struct range_map all = { 0 };
	struct code_range first = { 0 };
	if (!split_unit_of(lane, die->addr))
		dwarf_ranges(die, 0, &(Dwarf_Addr){ 0 }, &first.start, &first.end);
	else if (allocated(&lane->catalog, add_entry_ranges(lane, &all, die, 0, 0)) && all.count)
		first = all.items[0];
	return first;
}

static uint32_t lane_of(const struct program *program, uint64_t address)
{
	uint32_t unit = range_map_find(&program->dwarf->unit_ranges, address);
	return unit == NO_RANGE ? NO_RANGE : program->dwarf->has_skeletons ? 0 : unit % LANES;
}

static bool open_lane(struct lane *lane)
{
	lane->dwarf = object_open_dwarf(lane->program->object, SECTIONS_OF_TYPES);
	return lane->dwarf && meet_units(lane->dwarf) && meet_units(dwarf_getalt(lane->dwarf));
}

static bool find_routine(struct lane *lane, uint64_t address, struct routine *routine)
{
	const struct die_index *unit = index_unit(lane, address);
	uint32_t number = unit ? range_map_find(&unit->functions, address) : NO_RANGE;
	if (number != NO_RANGE)
		*routine = (struct routine){ { lane_die(lane, unit->dies.items[number]) },
					     (uintptr_t)unit->dies.items[number],
					     unit };
	return number != NO_RANGE;
}

static union type_ref find_callee(struct function *caller, uint64_t return_address, const char *name)
{
	(void)name;
	const struct die_index *unit = caller->routine.unit;
	uint64_t place = table_get(&unit->calls_by_return, return_address, 0).number;
	/* On powerpc the return address may be that of the instruction after the TOC's reload. */
	if (!place && caller->abi->toc != REG_ZERO)
		place = table_get(&unit->calls_by_return, return_address + sizeof(uint32_t), 0).number;
	return (union type_ref){ lane_die(caller->lane, place ? unit->calls.items[place - 1].callee : NULL) };
}

static const struct data_type *find_import(struct lane *lane, const struct die_index *unit, const char *name)
{
	vec_each(external, &unit->externals) {
		Dwarf_Die die = lane_die(lane, *external);
		if (same_text(symbol_name_of(&die) ?: "", name))
			return catalog_type(&lane->catalog, referenced_type(&die));
	}
	return NULL;
}

static void close_program(struct program *program)
{
	struct dwarf_program *dwarf = program->dwarf;
	vec_each(unit, &dwarf->units) {
		die_index_free(&unit->whole);
		die_index_free(&unit->skimmed);
		split_unit_close(unit->split);
	}
	split_package_free(&dwarf->package);
	die_index_free(&dwarf->everywhere);
	vec_free(&dwarf->units);
	vec_free(&dwarf->unit_ranges);
	vec_free(&dwarf->thread_symbols);
	table_free(&dwarf->units_by_root);
	table_free(&dwarf->classes);
	object_close_dwarf(dwarf->first_handle);
	free(dwarf);
}

static bool list_thread_symbols(struct dwarf_program *dwarf, struct image *debug)
{
	if (debug->machine != EM_AARCH64 && !dwarf->has_skeletons)
		return true;
	struct image_symbols symbols = image_symbols(debug, SHT_SYMTAB);
	for (size_t i = 0; i < symbols.count; i++) {
		struct image_symbol symbol = image_symbol_at(&symbols, i);
		if (symbol.type == STT_TLS && symbol.size && !vec_append(&dwarf->thread_symbols, symbol))
			return false;
	}
	return true;
}

/* dwz and -fdebug-types-section move types into units of their own. */
static bool list_units_of_types(struct dwarf_program *dwarf, Dwarf *handle)
{
	Dwarf_Die root;
	uint8_t type;
	for (Dwarf_CU *cu = NULL; dwarf_get_units(handle, cu, &cu, NULL, &type, &root, NULL) == 0;) {
		dwarf->has_type_units |= type == DW_UT_type;
		if ((type == DW_UT_type || type == DW_UT_partial) &&
		    !vec_append(&dwarf->units, (struct type_unit){ root.addr }))
			return false;
	}
	return true;
}

static bool list_all_units(struct dwarf_program *dwarf, struct object *object, Dwarf *handle)
{
	AUTO_VEC struct dies roots = { 0 };
	if (!list_units(object, handle, &roots, &dwarf->unit_ranges))
		return false;
	vec_each(root, &roots) {
		if (!vec_append(&dwarf->units, (struct type_unit){ root->addr }))
			return false;
		if (is_skeleton(root))
			dwarf->has_skeletons = true;
		else if (language_of_unit(root, LANGUAGE_C) == LANGUAGE_CXX)
			dwarf->usual_language = LANGUAGE_CXX;
	}
	if (!list_units_of_types(dwarf, handle) || !list_units_of_types(dwarf, dwarf_getalt(handle)))
		return false;
	vec_each(unit, &dwarf->units)
		if (!file_unit(dwarf, unit))
			return false;
	return true;
}

bool open_dwarf_program(struct program *program)
{
	static const struct program_format format = {
		&dwarf_types,	      lane_of,		 open_lane,
		find_routine,	      read_dwarf_scopes, find_callee,
		find_dwarf_variable,  find_import,	 find_dwarf_struct,
		dwarf_telling_scopes, close_program,
	};
	struct object *object = program->object;
	Dwarf *handle = object_open_dwarf(object, SECTIONS_OF_TYPES);
	struct dwarf_program *dwarf = program->dwarf = handle ? calloc(1, sizeof *dwarf) : NULL;
	if (!dwarf) {
		object_close_dwarf(handle);
		return !handle;
	}
	program->format = &format;
	dwarf->first_handle = handle;
	bool listed = list_all_units(dwarf, object, handle) && list_thread_symbols(dwarf, object_debug_image(object));
	object_close_dwarf(TAKE(dwarf->first_handle));
	if (dwarf->has_skeletons)
		object_distrust_memos(object);
	return listed;
}
