/* Reads a function's scopes and the locations of its variables. */
#include "types/dwarf/index.h"
#include "types/flow/function.h"

/* libdw does not know a split unit's base address, which the entries before the first that names one may count from. */
bool next_location(struct location_list *list)
{
	list->next = dwarf_getlocations(&list->attribute, list->next, &list->base, &list->start, &list->end,
					&list->operations, &list->count);
	const struct split_unit *split = list->base ? NULL : split_unit_of(list->lane, list->attribute.valp);
	uint64_t moved = split ? list->start + split->base_address : 0;
	if (split && list->end != UINT64_MAX && moved >= list->around.start && moved <= list->around.end) {
		list->start = moved;
		list->end += split->base_address;
	}
	return list->next > 0;
}

/* An expression in pieces gives a binding for each piece that is a pointer. */
static void add_binding(struct function *function, struct binding binding)
{
	struct binding piece = binding;
	uint64_t offset = 0;
	for (Dwarf_Op *operation = binding.operations; operation < binding.operations + binding.count; operation++) {
		if (operation->atom == DW_OP_bit_piece)
			return;
		if (operation->atom != DW_OP_piece)
			continue;
		piece.count = (size_t)(operation - piece.operations);
		piece.type = operation->number == POINTER_SIZE && piece.count ? pointer_at(binding.type, offset) : NULL;
		if (piece.type)
			function_allocated(function, vec_append(&function->bindings, piece));
		piece.operations = operation + 1;
		offset += operation->number;
	}
	if (piece.operations == binding.operations && binding.count)
		function_allocated(function, vec_append(&function->bindings, binding));
}

/*
 * gcc gives a variable one location for all its scope even if it gets there late, so only the scope's end is certain.
 * Other compilers mean what they say.
 */
static void add_lasting_binding(struct function *function, struct binding binding, Dwarf_Die *owner, bool is_argument)
{
	uint8_t last = binding.count ? binding.operations[binding.count - 1].atom : 0;
	bool is_value = last == DW_OP_stack_value || (last >= DW_OP_reg0 && last <= DW_OP_reg31);
	if (is_value && !function->by_gcc) {
		AUTO_VEC struct range_map ranges = { 0 };
		function_allocated(function, add_entry_ranges(function->lane, &ranges, owner, 0, 0));
		vec_each(range, &ranges) {
			binding.start = range->start;
			binding.end = range->end;
			add_binding(function, binding);
		}
		return;
	}
	binding.lasting = true;
	binding.end = UINT64_MAX;
	binding.at = is_argument ? function->entry : MAX(first_range(function->lane, owner).end, 1) - 1;
	add_binding(function, binding);
}

static void read_variable(struct function *function, Dwarf_Die *die, Dwarf_Die *owner, uint32_t scope)
{
	struct binding binding = { .scope = scope, .entry = die->addr };
	if (!dwarf_attr(die, DW_AT_location, &binding.attribute))
		return;
	binding.type = catalog_type(&function->lane->catalog, referenced_type(die));
	if (dwarf_getlocation(&binding.attribute, &binding.operations, &binding.count) == 0) {
		add_lasting_binding(function, binding, owner, !scope && dwarf_tag(die) == DW_TAG_formal_parameter);
		return;
	}
	if (binding.type->kind != TYPE_POINTER && !is_aggregate(binding.type))
		return;
	struct location_list list = { function->lane, binding.attribute, function->first_range };
	while (next_location(&list)) {
		binding.start = list.start;
		binding.end = list.end;
		binding.operations = list.operations;
		binding.count = list.count;
		add_binding(function, binding);
	}
}

static void read_scope(struct function *function, Dwarf_Die *die, uint32_t inline_depth, uint32_t depth)
{
	uint32_t scope = (uint32_t)function->scopes.count;
	if (depth == MAX_DIE_DEPTH ||
	    !function_allocated(function,
				vec_append(&function->scopes, (struct scope){ .depth = inline_depth }) &&
					add_entry_ranges(function->lane, &function->innermost, die, scope, depth)))
		return;
	for_each_child(child, die) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
			read_variable(function, &child, die, scope);
		} else if (tag == DW_TAG_GNU_formal_parameter_pack) {
			for_each_child(parameter, &child)
				read_variable(function, &parameter, die, scope);

		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
			read_scope(function, &child, inline_depth + (tag == DW_TAG_inlined_subroutine), depth + 1);
		}
	}
	function->scopes.items[scope].end = (uint32_t)function->scopes.count;
}

static uint8_t frame_base_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	if (!dwarf_attr(die, DW_AT_frame_base, &attribute) || dwarf_getlocation(&attribute, &operations, &count) != 0 ||
	    count != 1)
		return REG_ZERO;
	if (operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31)
		return operations->atom - DW_OP_reg0;
	return operations->atom == DW_OP_call_frame_cfa ? REG_UNKNOWN : REG_ZERO;
}

void read_dwarf_scopes(struct function *function)
{
	Dwarf_Die *die = &function->routine.ref.die, unit;
	Dwarf_Attribute attribute;
	const char *producer =
		dwarf_formstring(dwarf_attr(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_producer, &attribute));
	function->first_range = first_range(function->lane, die);
	function->entry = function->first_range.start;
	function->by_gcc = !producer || starts_with(producer, "GNU");
	function->frame_base = frame_base_of(die);
	function_allocated(function, add_entry_ranges(function->lane, &function->ranges, die, 0, 0));
	read_scope(function, die, 0, 0);
}
