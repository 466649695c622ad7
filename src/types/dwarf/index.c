#include "types/dwarf/index.h"

struct walk {
	struct lane *lane;
	struct type_unit *unit;
	struct die_index *index;
	bool skims; /* leaves out functions and what is in them */
	struct table *imported;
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
static bool thread_offset_by_name(const struct dwarf_program *program, Dwarf_Die *die, uint64_t *offset)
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
static bool static_address(const struct dwarf_program *program, Dwarf_Die *die, uint64_t *address, bool *thread_local)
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
	if (*thread_local && program->has_skeletons)
		return thread_offset_by_name(program, die, address);
	/* clang merges variables, and gives each one's place in the whole. */
	if (last == DW_OP_plus_uconst)
		*address += operations[1].number;
	return *thread_local || (*address && (count == 1 || last == DW_OP_plus_uconst));
}

/* A variable is entered as reaching to the next one, so that its type need not be built yet. */
static bool add_variable(const struct dwarf_program *program, struct die_index *index, Dwarf_Die *die)
{
	uint64_t address;
	bool thread_local;
	if (!static_address(program, die, &address, &thread_local))
		return true;
	struct code_range range = { address, UINT64_MAX, (uint32_t)index->dies.count };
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
		return add_variable(walk->lane->program->dwarf, index, die);
	if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
		return add_call(index, die, tag == DW_TAG_call_site);
	if (tag == DW_TAG_subprogram && (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
		return vec_append(&index->dies, die->addr) &&
		       add_entry_ranges(walk->lane, &index->functions, die, (uint32_t)index->dies.count - 1, 0);
	if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !walk->skims &&
	    !dwarf_hasattr(die, DW_AT_declaration))
		return vec_append(&index->structs, die->addr);
	return true;
}

static bool add_children(const struct walk *walk, Dwarf_Die *parent, uint32_t scope, uint32_t depth);

/* dwz leaves a unit only a reference to what it has in common with others. */
static bool add_import(const struct walk *walk, Dwarf_Die *import, uint32_t depth)
{
	Dwarf_Die root;
	if (!referenced_die(import, DW_AT_import, &root) || dwarf_tag(&root) != DW_TAG_partial_unit)
		return true;
	union table_value *seen = table_put(walk->imported, (uintptr_t)root.addr, 0);
	return seen && (seen->number++ || add_children(walk, &root, 0, depth + 1));
}

static bool add_children(const struct walk *walk, Dwarf_Die *parent, uint32_t scope, uint32_t depth)
{
	if (depth > MAX_DIE_DEPTH)
		return true;
	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);
		uint32_t inner = scope;
		if (walk->skims && tag == DW_TAG_subprogram)
			continue;
		if (walk->skims ? !add_named_scope(walk->index, &die, tag, &inner)
				: tag == DW_TAG_imported_unit && !add_import(walk, &die, depth))
			return false;
		if (!add_die(walk, &die, tag) ||
		    (may_hold_code(&die, tag) && !add_children(walk, &die, inner, depth + 1)))
			return false;
	}
	return true;
}

static bool finish_maps(struct die_index *index)
{
	return range_map_finish(&index->functions) && range_map_finish(&index->variables) &&
	       range_map_finish(&index->thread_variables);
}

static bool walk_unit(void *context)
{
	const struct walk *walk = context;
	Dwarf_Die root = unit_root(walk->lane, walk->unit);
	return add_children(walk, &root, 0, 0) && (walk->skims || finish_maps(walk->index));
}

/* After once_begin() or once_try(). The work has a guard of its own, as no jump may pass once_end(). */
static void fill_index(struct walk walk, bool (*work)(void *context))
{
	struct die_index *index = walk.index;
	AUTO(table_free) struct table imported = { 0 };
	walk.imported = &imported;
	if (!allocated(&walk.lane->catalog, guard_dwarf(work, &walk))) {
		vec_free(&index->functions);
		vec_free(&index->variables);
		vec_free(&index->thread_variables);
	}
	once_end(&index->once);
}

static bool add_ranges(struct range_map *all, const struct range_map *some, size_t first_die)
{
	vec_each(range, some)
		if (!range_map_add(all,
				   (struct code_range){ range->start, range->end, range->value + (uint32_t)first_die }))
			return false;
	return true;
}

static bool join_skimmed_units(void *context)
{
	const struct walk *walk = context;
	struct die_index *all = walk->index;
	vec_each(unit, &walk->lane->program->dwarf->units) {
		const struct die_index *some = &unit->skimmed;
		if (!add_ranges(&all->variables, &some->variables, all->dies.count) ||
		    !add_ranges(&all->thread_variables, &some->thread_variables, all->dies.count))
			return false;
		vec_each(die, &some->dies)
			if (!vec_append(&all->dies, *die))
				return false;
		if (!add_classes(walk->lane->program->dwarf, some))
			return false;
	}
	return finish_maps(all);
}

const struct die_index *skim_unit(struct lane *lane, struct type_unit *unit)
{
	if (once_begin(&unit->skimmed.once))
		fill_index((struct walk){ lane, unit, &unit->skimmed, true }, walk_unit);
	return &unit->skimmed;
}

/* All threads that need this share the work. */
const struct die_index *skim_all_units(struct lane *lane)
{
	struct dwarf_program *dwarf = lane->program->dwarf;
	for (uint32_t waits = 0; waits < 2 && !once_done(&dwarf->everywhere.once); waits++)
		vec_each(unit, &dwarf->units)
			if ((waits ? once_begin : once_try)(&unit->skimmed.once))
				fill_index((struct walk){ lane, unit, &unit->skimmed, true }, walk_unit);
	if (once_begin(&dwarf->everywhere.once))
		fill_index((struct walk){ lane, .index = &dwarf->everywhere }, join_skimmed_units);
	return &dwarf->everywhere;
}

const struct die_index *index_unit(struct lane *lane, uint64_t address)
{
	uint32_t number = range_map_find(&lane->program->dwarf->unit_ranges, address);
	if (number == NO_RANGE)
		return NULL;
	struct type_unit *unit = &lane->program->dwarf->units.items[number];
	if (once_begin(&unit->whole.once))
		fill_index((struct walk){ lane, unit, &unit->whole }, walk_unit);
	return &unit->whole;
}

static struct static_variable variable_in(struct lane *lane, const struct die_index *index, uint64_t address,
					  bool thread_local)
{
	struct static_variable found = { 0 };
	uint32_t number = range_map_find(thread_local ? &index->thread_variables : &index->variables, address);
	if (number == NO_RANGE)
		return found;
	Dwarf_Die die = lane_die(lane, index->dies.items[number]);
	const struct data_type *type = catalog_type(&lane->catalog, referenced_type(&die));
	if (static_address(lane->program->dwarf, &die, &found.address, &thread_local) &&
	    address - found.address < type->size)
		found = (struct static_variable){ type, found.address, text_attribute(&die, DW_AT_name) };
	return found;
}

struct static_variable find_dwarf_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					   enum storage storage)
{
	struct static_variable found = variable_in(lane, unit, address, storage == STORAGE_THREAD);
	return found.type ? found : variable_in(lane, skim_all_units(lane), address, storage == STORAGE_THREAD);
}

void die_index_free(struct die_index *index)
{
	vec_free(&index->dies);
	vec_free(&index->functions);
	vec_free(&index->variables);
	vec_free(&index->thread_variables);
	vec_free(&index->structs);
	vec_free(&index->externals);
	vec_free(&index->calls);
	vec_free(&index->scopes);
	table_free(&index->calls_by_return);
}
