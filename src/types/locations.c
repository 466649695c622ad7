/* Evaluates DWARF's locations over symbolic values: which variables lie in the frame, and what pointers point at. */
#include <dwarf.h>

#include "types/function.h"

enum { STACK_DEPTH = 8, MAX_BLOCKS_PER_BINDING = 64, MAX_FACTS_PER_POINTER = 256 };

struct location {
	value_id value;
	bool in_memory; /* then the value is the variable's address */
};

static value_id frame_base(struct function *function)
{
	if (function->frame_base == REG_UNKNOWN)
		return value_plus(&function->values, function->entry_state.at[function->abi->stack_pointer],
				  function->abi->return_address_size);
	return function->frame_base < REG_TEMP ? function->usual[function->frame_base] : NO_VALUE;
}

static value_id value_on_entry(struct function *function, const struct binding *binding, const Dwarf_Op *operation)
{
	Dwarf_Attribute attribute = binding->attribute, inner;
	Dwarf_Op *operations;
	size_t count;
	if (dwarf_getlocation_attr(&attribute, operation, &inner) != 0 ||
	    dwarf_getlocation(&inner, &operations, &count) != 0 || count != 1 || operations->atom < DW_OP_reg0 ||
	    operations->atom > DW_OP_reg31)
		return NO_VALUE;
	return function->entry_state.at[operations->atom - DW_OP_reg0];
}

/* The operations that take nothing from the stack. */
static value_id operand(struct function *function, const struct binding *binding, const Dwarf_Op *operation,
			const value_id *registers)
{
	struct values *values = &function->values;
	uint8_t code = operation->atom;
	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return value_plus(values, registers[code - DW_OP_breg0], operation->number);
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		return value_of_constant(values, code - DW_OP_lit0);
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		return value_of_constant(values, operation->number);
	if (code == DW_OP_addr)
		return value_plus(values, function->image, operation->number);
	if (code == DW_OP_fbreg)
		return value_plus(values, frame_base(function), operation->number);
	if (code == DW_OP_entry_value || code == DW_OP_GNU_entry_value)
		return value_on_entry(function, binding, operation);
	return NO_VALUE;
}

static value_id combine(struct values *values, uint8_t code, value_id a, value_id b)
{
	const struct sum *right = sum_of(values, b);
	if (code == DW_OP_plus || code == DW_OP_minus)
		return value_add(values, a, b, code == DW_OP_plus ? 1 : UINT64_MAX);
	if (code == DW_OP_mul)
		return value_multiply(values, a, b);
	if (right->count)
		return NO_VALUE;
	if (code == DW_OP_and)
		return value_bits(values, a, 0, right->constant, false);
	return right->constant < 64 ? value_bits(values, a, (int32_t)right->constant, UINT64_MAX, false) : NO_VALUE;
}

/* Without a state, registers have their usual values. */
static struct location evaluate(struct function *function, const struct binding *binding, const struct state *state)
{
	const value_id *registers = state ? state->at : function->usual;
	value_id stack[STACK_DEPTH];
	size_t depth = 0;
	for (const Dwarf_Op *operation = binding->operations; operation < binding->operations + binding->count;
	     operation++) {
		uint8_t code = operation->atom;
		value_id result = NO_VALUE;
		if (code >= DW_OP_reg0 && code <= DW_OP_reg31)
			return (struct location){ registers[code - DW_OP_reg0] };
		if (code == DW_OP_stack_value && depth)
			return (struct location){ stack[depth - 1] };
		if (code == DW_OP_plus_uconst && depth) {
			result = value_plus(&function->values, stack[--depth], operation->number);
		} else if (code == DW_OP_deref && depth && state) {
			result = slot_value(function, state, stack[--depth]);
		} else if (depth >= 2 && (code == DW_OP_plus || code == DW_OP_minus || code == DW_OP_mul ||
					  code == DW_OP_shl || code == DW_OP_and)) {
			depth -= 2;
			result = combine(&function->values, code, stack[depth], stack[depth + 1]);
		} else if (depth < STACK_DEPTH) {
			result = operand(function, binding, operation, registers);
		}
		if (!result)
			return (struct location){ NO_VALUE };
		stack[depth++] = result;
	}
	return (struct location){ depth ? stack[depth - 1] : NO_VALUE, true };
}

/* Counts for how many instructions each register holds each address in the frame. */
static void count_frame_addresses(struct function *function, uint32_t index, const struct state *state)
{
	(void)index;
	for (uint64_t left = function->frame_registers; left; left &= left - 1) {
		uint32_t reg = (uint32_t)__builtin_ctzll(left);
		value_id value = state->at[reg];
		if (!value || value == function->entry_state.at[reg] ||
		    !sole_atom(&function->values, sum_of(&function->values, value), ATOM_FRAME))
			continue;
		union table_value *count = table_put(&function->tenures, reg, value);
		if (function_allocated(function, count) &&
		    ++count->number >= table_get(&function->tenures, reg, function->usual[reg]).number)
			function->usual[reg] = value;
	}
}

/* A location that counts from a register means the value that the register has between prologue and epilogue. */
static void find_usual_values(struct function *function)
{
	uint8_t stack_pointer = function->abi->stack_pointer;
	function->usual[stack_pointer] = function->entry_state.at[stack_pointer];
	if (function->frame_base < REG_TEMP)
		function->frame_registers = BIT(function->frame_base);
	vec_each(binding, &function->bindings) {
		uint8_t code = binding->operations->atom;
		if (code >= DW_OP_breg0 && code <= DW_OP_breg31 &&
		    (binding->lasting || code == DW_OP_breg0 + stack_pointer))
			function->frame_registers |= BIT(code - DW_OP_breg0);
	}
	if (function->frame_registers)
		run_flow(function, count_frame_addresses);
	table_free(&function->tenures);
}

void place_frame_objects(struct function *function)
{
	find_usual_values(function);
	vec_each(binding, &function->bindings) {
		/* A scalar that moves about is merely spilled. */
		if (!binding->lasting && !is_aggregate(binding->type))
			continue;
		struct location location = evaluate(function, binding, NULL);
		const struct sum *address = location.value ? sum_of(&function->values, location.value) : NULL;
		if (!address || !location.in_memory || !sole_atom(&function->values, address, ATOM_FRAME))
			continue;
		struct frame_object object = { binding, address->terms[0].atom, address->constant };
		function_allocated(function, vec_append(&function->objects, object));
	}
}

static bool record_fact(struct function *function, struct sum atoms, struct fact fact)
{
	fact.constant = atoms.constant;
	atoms.constant = 0;
	union table_value *first = table_put(&function->first_facts, value_of_sum(&function->values, &atoms), 0);
	if (!function_allocated(function, first))
		return false;
	uint32_t count = 0;
	for (uint64_t at = first->number; at; at = function->facts.items[at - 1].next, count++) {
		struct fact *known = &function->facts.items[at - 1];
		if (known->type != fact.type || known->constant != fact.constant || known->scope != fact.scope ||
		    known->evidence != fact.evidence)
			continue;
		known->start = MIN(known->start, fact.start);
		known->end = MAX(known->end, fact.end);
		return false;
	}
	fact.next = (uint32_t)first->number;
	if (count == MAX_FACTS_PER_POINTER || !function_allocated(function, vec_append(&function->facts, fact)))
		return false;
	first->number = function->facts.count;
	return true;
}

/* If base + i * size points at a type of that size, so does the base. If a join does, so do its origins. */
static void add_implied_facts(struct function *function, const struct sum *pointer, const struct data_type *target)
{
	struct fact implied = { target, .evidence = EVIDENCE_USE };
	struct sum base = { pointer->constant };
	for (size_t i = 0; i < pointer->count; i++)
		if (magnitude(pointer->terms[i].factor) % target->size)
			base.terms[base.count++] = pointer->terms[i];
	if (base.count != 1 || base.terms[0].factor != 1)
		return;
	if (pointer->count > 1)
		record_fact(function, base, implied);
	const struct expansion *expansion = expansion_of(function, base.terms);
	for (uint32_t i = 0; expansion && i < expansion->count; i++) {
		struct sum origin = expansion->origins[i];
		origin.constant += base.constant;
		if (origin.count)
			record_fact(function, origin, implied);
	}
}

bool add_fact(struct function *function, value_id pointer, const struct data_type *target,
	      const struct binding *binding)
{
	if (!pointer || pointer == function->zero ||
	    (!target->size && !is_aggregate(target) && target->kind != TYPE_FUNCTION))
		return false;
	/* Anything may be passed as bytes. */
	if (!binding && target->size <= 1)
		return false;
	struct fact fact = { target, .evidence = EVIDENCE_USE };
	if (binding)
		fact = (struct fact){ target, 0, binding->start, binding->end, binding->scope, EVIDENCE_VARIABLE };
	struct sum sum = sum_copy(sum_of(&function->values, pointer));
	if (!record_fact(function, sum, fact))
		return false;
	if (target->size > 1)
		add_implied_facts(function, &sum, target);
	return true;
}

static void apply_binding(struct function *function, const struct binding *binding, const struct state *state)
{
	const struct data_type *type = binding->type;
	if (type->kind != TYPE_POINTER && !is_aggregate(type))
		return;
	struct location location = evaluate(function, binding, state);
	if (!location.value)
		return;
	if (location.in_memory && is_aggregate(type)) {
		if (!sole_atom(&function->values, sum_of(&function->values, location.value), ATOM_FRAME))
			add_fact(function, location.value, type, binding);
		return;
	}
	const struct data_type *pointer = type->size == POINTER_SIZE ? pointer_at(type, 0) : NULL;
	if (pointer)
		add_fact(function, location.in_memory ? slot_value(function, state, location.value) : location.value,
			 catalog_target(&function->program->catalog, pointer), binding);
}

/* The register that a parameter arrives in, by its own location. REG_UNKNOWN if that does not say. */
static uint8_t stated_register(Dwarf_Die *parameter, Dwarf_Die *callee)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, entry, end;
	Dwarf_Op *operations;
	size_t count;
	if (!dwarf_attr(parameter, DW_AT_location, &attribute) || dwarf_ranges(callee, 0, &base, &entry, &end) <= 0 ||
	    dwarf_getlocation_addr(&attribute, entry, &operations, &count, 1) != 1 || count != 1 ||
	    operations->atom < DW_OP_reg0 || operations->atom > DW_OP_reg31)
		return REG_UNKNOWN;
	return operations->atom - DW_OP_reg0;
}

static void type_arguments(struct function *function, Dwarf_Die *callee, const struct state *state)
{
	struct catalog *catalog = &function->program->catalog;
	const struct abi *abi = function->abi;
	/* An optimised copy may have lost parameters, and a struct may be returned through a hidden one. */
	bool in_order = !dwarf_hasattr(callee, DW_AT_abstract_origin) && !dwarf_hasattr(callee, DW_AT_call_all_calls) &&
			!is_aggregate(catalog_type_of(catalog, callee));
	size_t position = 0;
	for_each_child(parameter, callee) {
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
			continue;
		const struct data_type *type = catalog_type_of(catalog, &parameter);
		in_order &= !is_aggregate(type) && type->size <= POINTER_SIZE && position < abi->argument_count;
		if (type->kind == TYPE_POINTER) {
			uint8_t reg = in_order ? abi->arguments[position] : stated_register(&parameter, callee);
			add_fact(function, register_value(function, state, reg), catalog_target(catalog, type), NULL);
		}
		position += type->kind != TYPE_FLOAT || abi->floats_take_slots;
	}
}

static size_t binding_from(const struct function *function, uint64_t address)
{
	size_t low = 0, high = function->bindings.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (function->bindings.items[middle].at < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* An empty range at a label may speak of the code before the label. */
static bool is_ambiguous(const struct function *function, const struct binding *binding, uint32_t index)
{
	if (binding->start != binding->end)
		return false;
	const struct block *block = &function->blocks.items[block_of(function, index)];
	return block->first == index && block->rank &&
	       (block->source_count != 1 ||
		function->blocks.items[function->sources.items[block->first_source]].end != index);
}

static void observe_facts(struct function *function, uint32_t index, const struct state *state)
{
	struct catalog *catalog = &function->program->catalog;
	const struct instruction *instruction = &function->code.items[index];
	for (size_t i = binding_from(function, instruction->address); i < function->bindings.count; i++) {
		const struct binding *binding = &function->bindings.items[i];
		if (binding->at - instruction->address >= instruction->size)
			break;
		if ((binding->lasting || binding->at == instruction->address) &&
		    !is_ambiguous(function, binding, index))
			apply_binding(function, binding, state);
	}
	Dwarf_Die callee = function->sites.items[index].callee;
	if (callee.addr)
		type_arguments(function, &callee, state);
	if (instruction->control == CONTROL_RETURN)
		add_fact(function, state->at[function->abi->results[0]],
			 catalog_target(catalog, catalog_type_of(catalog, &function->die)), NULL);
}

void gather_facts(struct function *function)
{
	run_flow(function, observe_facts);
	/* A variable that stays in one register takes new values where ways join. */
	vec_each(binding, &function->bindings) {
		if (binding->lasting)
			continue;
		uint32_t first = block_of(function, instruction_from(function, binding->start)) + 1;
		for (uint32_t i = first; i + 1 < function->blocks.count && i - first < MAX_BLOCKS_PER_BINDING; i++) {
			const struct block *block = &function->blocks.items[i];
			if (function->code.items[block->first].address >= binding->end)
				break;
			if (block->source_count != 1)
				apply_binding(function, binding, &function->before[i]);
		}
	}
}
