#include "types/program.h"

#include <dwarf.h>

#include "symbols/binary.h"

struct walk {
	struct program *program;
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

static const char *symbol_name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *linkage_name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	return linkage_name ? linkage_name : dwarf_diename(die);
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
	return vec_append(&index->dies, *die) &&
	       range_map_add(thread_local ? &index->thread_variables : &index->variables, range);
}

static bool add_class(struct program *program, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	if (!name)
		return true;
	uint32_t id = intern(&program->class_names, name, strlen(name));
	if (id == INTERN_FAILED)
		return false;
	if (id >= program->classes.count)
		return vec_append(&program->classes, *die);
	Dwarf_Die *known = &program->classes.items[id];
	if (known->addr && dwarf_bytesize(known) != dwarf_bytesize(die))
		*known = (Dwarf_Die){ 0 };
	return true;
}

static bool add_call(struct die_index *index, Dwarf_Die *die, bool standard)
{
	Dwarf_Attribute attribute;
	struct call_site call;
	if (dwarf_formaddr(dwarf_attr(die, standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
			   &call.return_address) != 0 ||
	    !referenced_die(die, standard ? DW_AT_call_origin : DW_AT_abstract_origin, &call.callee) ||
	    dwarf_tag(&call.callee) != DW_TAG_subprogram)
		return true;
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
	    !vec_append(&index->externals, *die))
		return false;
	if (tag == DW_TAG_variable)
		return add_variable(walk->program, index, die);
	if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
		return add_call(index, die, tag == DW_TAG_call_site);
	if (tag == DW_TAG_subprogram && (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
		return vec_append(&index->dies, *die) &&
		       add_die_ranges(&index->functions, die, (uint32_t)index->dies.count - 1, 0);
	if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !dwarf_hasattr(die, DW_AT_declaration))
		return walk->skims ? add_class(walk->program, die) : vec_append(&index->structs, *die);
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

static void build_index(struct program *program, struct die_index *index, const Dwarf_Die *units, size_t count)
{
	struct walk walk = { program, index, .skims = index == &program->everywhere };
	bool worked = true;
	if (index->built)
		return;
	index->built = true;
	for (size_t i = 0; worked && i < count; i++) {
		Dwarf_Die root = units[i];
		worked = add_children(&walk, &root, 0);
	}
	if (allocated(&program->catalog, worked && range_map_finish(&index->functions) &&
						 range_map_finish(&index->variables) &&
						 range_map_finish(&index->thread_variables)))
		return;
	index->functions.count = index->variables.count = index->thread_variables.count = 0;
}

static const struct die_index *skim_all_units(struct program *program)
{
	build_index(program, &program->everywhere, program->units.items, program->units.count);
	return &program->everywhere;
}

static void find_definition(struct catalog *catalog, Dwarf_Die *die)
{
	struct program *program = (struct program *)catalog;
	const char *name = dwarf_diename(die);
	if (!name)
		return;
	skim_all_units(program);
	uint32_t id = intern(&program->class_names, name, strlen(name));
	if (allocated(catalog, id != INTERN_FAILED) && id < program->classes.count && program->classes.items[id].addr)
		*die = program->classes.items[id];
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
	struct image *image = object_runtime_image(object);
	*program = (struct program){
		.catalog = { .big_endian = image->big_endian, .find_definition = find_definition },
		.instructions = instructions,
		.dwarf = dwarf,
	};
	return linkage_read(&program->linkage, image) && list_thread_symbols(program, object_debug_image(object)) &&
	       list_units(object, dwarf, &program->units, &program->unit_ranges) &&
	       vec_extend_to(&program->indexes, program->units.count);
}

const struct die_index *program_unit(struct program *program, uint64_t address)
{
	uint32_t number = range_map_find(&program->unit_ranges, address);
	if (number == NO_RANGE)
		return NULL;
	build_index(program, &program->indexes.items[number], &program->units.items[number], 1);
	return &program->indexes.items[number];
}

bool program_function(struct program *program, uint64_t address, Dwarf_Die *function)
{
	const struct die_index *unit = program_unit(program, address);
	uint32_t number = unit ? range_map_find(&unit->functions, address) : NO_RANGE;
	if (number != NO_RANGE)
		*function = unit->dies.items[number];
	return number != NO_RANGE;
}

static struct static_variable variable_in(struct program *program, const struct die_index *index, uint64_t address,
					  bool thread_local)
{
	struct static_variable found = { 0 };
	uint32_t number = range_map_find(thread_local ? &index->thread_variables : &index->variables, address);
	if (number == NO_RANGE)
		return found;
	Dwarf_Die die = index->dies.items[number];
	const struct data_type *type = catalog_type_of(&program->catalog, &die);
	if (static_address(program, &die, &found.address, &thread_local) && address - found.address < type->size)
		found.type = type;
	return found;
}

struct static_variable program_variable(struct program *program, const struct die_index *unit, uint64_t address,
					bool thread_local)
{
	struct static_variable found = variable_in(program, unit, address, thread_local);
	if (found.type || (!thread_local && !linkage_is_loaded(&program->linkage, address)))
		return found;
	return variable_in(program, skim_all_units(program), address, thread_local);
}

const struct data_type *program_import(struct program *program, const struct die_index *unit, uint64_t entry)
{
	const char *wanted = linkage_import(&program->linkage, entry);
	for (size_t i = 0; wanted && i < unit->externals.count; i++) {
		const char *name = symbol_name_of(&unit->externals.items[i]);
		if (name && same_text(name, wanted))
			return catalog_type_of(&program->catalog, &unit->externals.items[i]);
	}
	return NULL;
}

static void free_index(struct die_index *index)
{
	vec_free(&index->dies);
	vec_free(&index->functions);
	vec_free(&index->variables);
	vec_free(&index->thread_variables);
	vec_free(&index->structs);
	table_free(&index->enclosers.ends);
	vec_free(&index->enclosers.list);
	vec_free(&index->externals);
	vec_free(&index->calls);
	table_free(&index->calls_by_return);
}

void program_close(struct program *program)
{
	vec_each(index, &program->indexes)
		free_index(index);
	free_index(&program->everywhere);
	vec_free(&program->indexes);
	vec_free(&program->units);
	vec_free(&program->unit_ranges);
	vec_free(&program->classes);
	vec_free(&program->thread_symbols);
	interner_free(&program->class_names);
	interner_free(&program->guess_keys);
	vec_free(&program->guesses);
	linkage_free(&program->linkage);
	catalog_free(&program->catalog);
	object_close_dwarf(program->dwarf);
}
