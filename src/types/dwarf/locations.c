/* Evaluates DWARF's locations over symbolic values, and finds the variables that lie in the frame. */
#include <dwarf.h>

#include "types/flow/function.h"

enum { STACK_DEPTH = 8 };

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
		return value_plus(values, function->image, operation->number + function->program->linkage.data_bias);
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

struct location evaluate_location(struct function *function, const struct binding *binding, const struct state *state)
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
	if (function->blocks.items[block_of(function, index)].rank >= function->reached)
		return;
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
		struct location location = evaluate_location(function, binding, NULL);
		const struct sum *address = location.value ? sum_of(&function->values, location.value) : NULL;
		if (!address || !location.in_memory || !sole_atom(&function->values, address, ATOM_FRAME))
			continue;
		struct frame_object object = { binding, address->terms[0].atom, address->constant };
		function_allocated(function, vec_append(&function->objects, object));
	}
}
