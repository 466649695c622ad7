#include "types/program.h"

#include <dwarf.h>

#include "symbols/binary.h"
#include "symbols/dwarf/dwarf.h"

struct walk {
	struct lane *lane;
	void *root;
	struct die_index *index;
	bool skims; /* leaves out functions and what is in them */
};

static bool operand_of(Dwarf_Attribute *attribute, Dwarf_Op *operation, uint64_t *operand)
{
	Dwarf_Attribute indexed;
	*operand = operation->number;
	switch (operation->atom) {
	case DW_OP_addr:
	case DW_OP_const4u:
	case DW_OP_const8u:
		return true;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return dwarf_getlocation_attr(attribute, operation, &indexed) == 0 &&
		       dwarf_formaddr(&indexed, operand) == 0;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return dwarf_getlocation_attr(attribute, operation, &indexed) == 0 &&
		       dwarf_formudata(&indexed, operand) == 0;
	default:
		return false;
	}
}

/* A symbol is "name", or "name.3" in a function, or "_ZL4name" if it is static in C++. */
static bool is_symbol_of(const char *symbol, const char *name)
{
	if (starts_with(symbol, "_ZL"))
		symbol += 3 + strspn(symbol + 3, "0123456789");
	return starts_with(symbol, name) && (!symbol[strlen(name)] || symbol[strlen(name)] == '.');
}

/* By the one symbol of the variable's name and size. */
static bool thread_offset_by_name(const struct program *program, Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Die type;
	Dwarf_Word size;
	size_t matches = 0;
	if (!program->thread_symbols.count || dwarf_hasattr(die, DW_AT_abstract_origin))
		return false;
	const char *name = symbol_name_of(die);
	vec_each(symbol, &program->thread_symbols) {
		if (!name || !is_symbol_of(symbol->name, name) || !referenced_die(die, DW_AT_type, &type) ||
		    dwarf_aggregate_size(&type, &size) != 0 || size != symbol->size)
			continue;
		*offset = symbol->address;
		matches++;
	}
	return matches == 1;
}

/* False unless the variable has one address for good. */
static bool static_address(const struct program *program, Dwarf_Die *die, uint64_t *address, bool *thread_local)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	*thread_local = true;
	if (!dwarf_attr(die, DW_AT_location, &attribute))
		return thread_offset_by_name(program, die, address);
	if (dwarf_getlocation(&attribute, &operations, &count) != 0 || !count || count > 2 ||
	    !operand_of(&attribute, operations, address))
		return false;
	uint8_t last = operations[count - 1].atom;
	*thread_local = last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
	/* clang merges variables, and gives each one's place in the whole. */
	if (last == DW_OP_plus_uconst)
		*address += operations[1].number;
	return *thread_local || (*address && (count == 1 || last == DW_OP_plus_uconst));
}

/* A variable is entered as reaching to the next one, so that its type need not be built yet. */
static bool add_variable(struct program *program, struct die_index *index, Dwarf_Die *die)
{
	uint64_t address;
	bool thread_local;
	if (!static_address(program, die, &address, &thread_local))
		return true;
	struct range range = { address, UINT64_MAX, (uint32_t)index->dies.count };
	return vec_append(&index->dies, die->addr) &&
	       range_map_add(thread_local ? &index->thread_variables : &index->variables, range);
}

static bool add_call(struct die_index *index, Dwarf_Die *die, bool standard)
{
	Dwarf_Attribute attribute;
	struct call_site call;
	Dwarf_Die callee;
	if (dwarf_formaddr(dwarf_attr(die, standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
			   &call.return_address) != 0 ||
	    !referenced_die(die, standard ? DW_AT_call_origin : DW_AT_abstract_origin, &callee) ||
	    dwarf_tag(&callee) != DW_TAG_subprogram)
		return true;
	call.callee = callee.addr;
	union table_value *place = table_put(&index->calls_by_return, call.return_address, 0);
	if (!place || !vec_append(&index->calls, call))
		return false;
	place->number = index->calls.count;
	return true;
}

static bool add_die(const struct walk *walk, Dwarf_Die *die, int tag)
{
	struct die_index *index = walk->index;
	if (tag == DW_TAG_variable && !walk->skims && dwarf_hasattr(die, DW_AT_declaration) &&
	    !vec_append(&index->externals, die->addr))
		return false;
	if (tag == DW_TAG_variable)
		return add_variable(walk->lane->program, index, die);
	if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
		return add_call(index, die, tag == DW_TAG_call_site);
	if (tag == DW_TAG_subprogram && (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
		return vec_append(&index->dies, die->addr) &&
		       add_die_ranges(&index->functions, die, (uint32_t)index->dies.count - 1, 0);
	if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !dwarf_hasattr(die, DW_AT_declaration))
		return vec_append(&index->structs, die->addr);
	return true;
}

static bool add_children(const struct walk *walk, Dwarf_Die *parent, uint32_t depth)
{
	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);
		if (walk->skims && tag == DW_TAG_subprogram)
			continue;
		if (!add_die(walk, &die, tag) ||
		    (depth < MAX_DIE_DEPTH && may_hold_code(&die, tag) && !add_children(walk, &die, depth + 1)))
			return false;
	}
	return true;
}

Dwarf_Die lane_die(struct lane *lane, void *address)
{
	Dwarf_Die die;
	return address && dwarf_die_addr_die(lane->dwarf, address, &die) ? die : (Dwarf_Die){ 0 };
}

static bool finish_maps(struct die_index *index)
{
	return range_map_finish(&index->functions) && range_map_finish(&index->variables) &&
	       range_map_finish(&index->thread_variables);
}

static bool walk_unit(void *context)
{
	const struct walk *walk = context;
	Dwarf_Die root = lane_die(walk->lane, walk->root);
	return add_children(walk, &root, 0) && (walk->skims || finish_maps(walk->index));
}

/* After once_begin() or once_try(). The work has a guard of its own, as no jump may pass once_end(). */
static void fill_index(struct walk walk, bool (*work)(void *context))
{
	struct die_index *index = walk.index;
	if (!allocated(&walk.lane->catalog, guard_dwarf(work, &walk))) {
		vec_free(&index->functions);
		vec_free(&index->variables);
		vec_free(&index->thread_variables);
	}
	once_end(&index->once);
}

static bool add_class(struct lane *lane, void *address)
{
	struct program *program = lane->program;
	Dwarf_Die die = lane_die(lane, address);
	const char *name = dwarf_diename(&die);
	if (!name)
		return true;
	uint32_t id = intern(&program->class_names, name, strlen(name));
	if (id == INTERN_FAILED)
		return false;
	if (id >= program->classes.count)
		return vec_append(&program->classes, address);
	Dwarf_Die known = lane_die(lane, program->classes.items[id]);
	if (known.addr && dwarf_bytesize(&known) != dwarf_bytesize(&die))
		program->classes.items[id] = NULL;
	return true;
}

static bool add_ranges(struct range_map *all, const struct range_map *some, size_t first_die)
{
	vec_each(range, some)
		if (!range_map_add(all, (struct range){ range->start, range->end, range->value + (uint32_t)first_die }))
			return false;
	return true;
}

static bool join_skimmed_units(void *context)
{
	const struct walk *walk = context;
	struct die_index *all = walk->index;
	vec_each(unit, &walk->lane->program->units) {
		const struct die_index *some = &unit->skimmed;
		if (!add_ranges(&all->variables, &some->variables, all->dies.count) ||
		    !add_ranges(&all->thread_variables, &some->thread_variables, all->dies.count))
			return false;
		vec_each(die, &some->dies)
			if (!vec_append(&all->dies, *die))
				return false;
		vec_each(die, &some->structs)
			if (!add_class(walk->lane, *die))
				return false;
	}
	return finish_maps(all);
}

/* All threads that need this share the work. */
static const struct die_index *skim_all_units(struct lane *lane)
{
	struct program *program = lane->program;
	for (uint32_t waits = 0; waits < 2 && !once_done(&program->everywhere.once); waits++)
		vec_each(unit, &program->units)
			if ((waits ? once_begin : once_try)(&unit->skimmed.once))
				fill_index((struct walk){ lane, unit->root, &unit->skimmed, true }, walk_unit);
	if (once_begin(&program->everywhere.once))
		fill_index((struct walk){ lane, .index = &program->everywhere }, join_skimmed_units);
	return &program->everywhere;
}

static void find_definition(struct catalog *catalog, Dwarf_Die *die)
{
	struct lane *lane = (struct lane *)catalog;
	const struct program *program = lane->program;
	const char *name = dwarf_diename(die);
	if (!name)
		return;
	skim_all_units(lane);
	uint32_t id = interner_find(&program->class_names, name, strlen(name));
	if (id < program->classes.count && program->classes.items[id])
		*die = lane_die(lane, program->classes.items[id]);
}

static bool list_thread_symbols(struct program *program, struct image *debug)
{
	struct image_symbols symbols = image_symbols(debug, SHT_SYMTAB);
	for (size_t i = 0; debug->machine == EM_AARCH64 && i < symbols.count; i++) {
		struct image_symbol symbol = image_symbol_at(&symbols, i);
		if (symbol.type == STT_TLS && symbol.size && !vec_append(&program->thread_symbols, symbol))
			return false;
	}
	return true;
}

bool program_open(struct program *program, struct object *object, Dwarf *dwarf,
		  const struct instruction_decoder *instructions)
{
	AUTO_VEC struct dies roots = { 0 };
	*program = (struct program){ object, .instructions = instructions };
	if (!linkage_read(&program->linkage, object_runtime_image(object)) ||
	    !list_thread_symbols(program, object_debug_image(object)) ||
	    !list_units(object, dwarf, &roots, &program->unit_ranges) || !vec_extend_to(&program->units, roots.count))
		return false;
	for (size_t i = 0; i < roots.count; i++) {
		program->units.items[i].root = roots.items[i].addr;
		program->has_skeletons |= is_skeleton(&roots.items[i]);
	}
	return true;
}

bool lane_open(struct lane *lane, struct program *program)
{
	lane->catalog.big_endian = program->linkage.image->big_endian;
	lane->catalog.find_definition = find_definition;
	lane->program = program;
	lane->dwarf = object_open_dwarf(program->object, SECTIONS_OF_TYPES);
	return lane->dwarf && meet_units(lane->dwarf) && meet_units(dwarf_getalt(lane->dwarf));
}

const struct die_index *program_unit(struct lane *lane, uint64_t address)
{
	uint32_t number = range_map_find(&lane->program->unit_ranges, address);
	if (number == NO_RANGE)
		return NULL;
	struct type_unit *unit = &lane->program->units.items[number];
	if (once_begin(&unit->whole.once))
		fill_index((struct walk){ lane, unit->root, &unit->whole }, walk_unit);
	return &unit->whole;
}

bool program_function(struct lane *lane, uint64_t address, Dwarf_Die *function)
{
	const struct die_index *unit = program_unit(lane, address);
	uint32_t number = unit ? range_map_find(&unit->functions, address) : NO_RANGE;
	if (number != NO_RANGE)
		*function = lane_die(lane, unit->dies.items[number]);
	return number != NO_RANGE;
}

static struct static_variable variable_in(struct lane *lane, const struct die_index *index, uint64_t address,
					  bool thread_local)
{
	struct static_variable found = { 0 };
	uint32_t number = range_map_find(thread_local ? &index->thread_variables : &index->variables, address);
	if (number == NO_RANGE)
		return found;
	Dwarf_Die die = lane_die(lane, index->dies.items[number]);
	const struct data_type *type = catalog_type_of(&lane->catalog, &die);
	if (static_address(lane->program, &die, &found.address, &thread_local) && address - found.address < type->size)
		found.type = type;
	return found;
}

struct static_variable program_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					bool thread_local)
{
	struct static_variable found = variable_in(lane, unit, address, thread_local);
	if (found.type || (!thread_local && !linkage_is_loaded(&lane->program->linkage, address)))
		return found;
	return variable_in(lane, skim_all_units(lane), address, thread_local);
}

const struct data_type *program_import(struct lane *lane, const struct die_index *unit, uint64_t entry)
{
	const char *wanted = linkage_import(&lane->program->linkage, entry);
	for (size_t i = 0; wanted && i < unit->externals.count; i++) {
		Dwarf_Die die = lane_die(lane, unit->externals.items[i]);
		const char *name = symbol_name_of(&die);
		if (name && same_text(name, wanted))
			return catalog_type_of(&lane->catalog, &die);
	}
	return NULL;
}

void lane_close(struct lane *lane)
{
	table_free(&lane->enclosers.ends);
	table_free(&lane->enclosers.listed_units);
	vec_free(&lane->enclosers.list);
	interner_free(&lane->guess_keys);
	vec_free(&lane->guesses);
	catalog_free(&lane->catalog);
	object_close_dwarf(lane->dwarf);
}

static void free_index(struct die_index *index)
{
	vec_free(&index->dies);
	vec_free(&index->functions);
	vec_free(&index->variables);
	vec_free(&index->thread_variables);
	vec_free(&index->structs);
	vec_free(&index->externals);
	vec_free(&index->calls);
	table_free(&index->calls_by_return);
}

void program_close(struct program *program)
{
	vec_each(unit, &program->units) {
		free_index(&unit->whole);
		free_index(&unit->skimmed);
	}
	free_index(&program->everywhere);
	vec_free(&program->units);
	vec_free(&program->unit_ranges);
	vec_free(&program->classes);
	vec_free(&program->thread_symbols);
	interner_free(&program->class_names);
	linkage_free(&program->linkage);
}
