/*
 * The forward data flow. Each pass runs over the blocks in reverse postorder and assumes that a loop leaves alone all
 * that it has not yet been seen to change. A location that it does change becomes a join, and another pass follows.
 */
#include "types/flow/function.h"

/* Details of opaque atoms: a register's number plus one of these. */
enum { ON_ENTRY = 1 << 8, FROM_STEP = 1 << 9, AT_JOIN = 1 << 10, STACK_ALIGNMENT = 16 };

value_id register_value(const struct function *function, const struct state *state, uint64_t reg)
{
	if (reg < REG_WRITABLE_COUNT)
		return state->at[reg];
	return reg == REG_ZERO	   ? function->zero
	       : reg == REG_IMAGE  ? function->image
	       : reg == REG_THREAD ? function->thread
	       : reg == REG_CPU	   ? function->cpu
				   : NO_VALUE;
}

bool is_static_address(const struct function *function, const struct sum *sum)
{
	return function->program->linkage.fixed ? !sum->count : sole_atom(&function->values, sum, ATOM_IMAGE) != NULL;
}

/* NULL unless the value is a fixed place in the frame. */
static const struct sum *frame_address(const struct function *function, value_id address)
{
	const struct sum *sum = address ? sum_of(&function->values, address) : NULL;
	return sum && sole_atom(&function->values, sum, ATOM_FRAME) ? sum : NULL;
}

/* 0 if the place has no slot. */
static uint32_t find_slot(const struct function *function, const struct sum *address, uint64_t offset)
{
	return (uint32_t)table_get(&function->slots, address->terms[0].atom, offset).number;
}

value_id slot_value(const struct function *function, const struct state *state, value_id address)
{
	const struct sum *sum = frame_address(function, address);
	uint32_t slot = sum ? find_slot(function, sum, sum->constant) : 0;
	return slot ? state->at[slot] : NO_VALUE;
}

/* What is loaded from a variable has the variable's type, which says more than the value that was stored. */
static bool lies_in_typed_variable(struct function *function, const struct sum *address)
{
	vec_each(object, &function->objects) {
		const struct data_type *type = object->binding->type;
		if (object->binding->lasting && object->atom == address->terms[0].atom &&
		    address->constant - object->offset < type->size)
			return type->kind != TYPE_POINTER || catalog_target(&function->lane->catalog, type)->size;
	}
	return false;
}

static void set_slot(struct function *function, struct state *state, value_id address, value_id value)
{
	const struct sum *sum = frame_address(function, address);
	if (!sum || sum->constant % POINTER_SIZE)
		return;
	uint32_t slot = find_slot(function, sum, sum->constant);
	if (!slot && function->location_count < LOCATION_COUNT && !lies_in_typed_variable(function, sum)) {
		union table_value *place = table_put(&function->slots, sum->terms[0].atom, sum->constant);
		if (function_allocated(function, place))
			place->number = slot = function->location_count++;
	}
	if (slot)
		state->at[slot] = value;
}

static void forget_slots(const struct function *function, struct state *state, value_id address, uint64_t size)
{
	const struct sum *sum = frame_address(function, address);
	if (!sum)
		return;
	uint64_t misalignment = sum->constant % POINTER_SIZE;
	for (uint64_t at = 0; at < size + misalignment; at += POINTER_SIZE) {
		uint32_t slot = find_slot(function, sum, sum->constant - misalignment + at);
		if (slot)
			state->at[slot] = NO_VALUE;
	}
}

static struct table_entry entry_at(const struct function *function, value_id address)
{
	const struct sum *sum = address ? sum_of(&function->values, address) : NULL;
	return sum && is_static_address(function, sum) ? linkage_entry(&function->program->linkage, sum->constant)
						       : (struct table_entry){ ENTRY_UNKNOWN };
}

static bool holds_cpu_offset(struct function *function, value_id address)
{
	/* Compilers fold a few CPUs' worth into the address of the array. */
	enum { REACH = 8 * POINTER_SIZE };
	const struct linkage *linkage = &function->program->linkage;
	const struct data_type *paca = function->lane->thread_type;
	const struct sum *sum = sum_of(&function->values, address);
	if (sole_atom(&function->values, sum, ATOM_CPU))
		return sum->constant == linkage->own_cpu_offset && sum->constant;
	for (uint32_t i = 0; paca && sole_atom(&function->values, sum, ATOM_THREAD) && i < paca->member_count; i++)
		if (paca->members[i].offset == sum->constant)
			return same_text(paca->members[i].name, "data_offset");
	return linkage->cpu_offsets && sum->constant - linkage->cpu_offsets < REACH;
}

static value_id load(struct function *function, struct state *state, uint32_t index, const struct step *step)
{
	struct values *values = &function->values;
	value_id address = value_plus(values, function->sites.items[index].address, (uint64_t)step->constant);
	if (step->factor != POINTER_SIZE)
		return NO_VALUE;
	/* x86 reads the thread pointer from the word that it points at. */
	if (address == function->thread && function->code.items[index].memory.flags & MEMORY_THREAD)
		return address;
	if (function->cpu && address && holds_cpu_offset(function, address))
		return function->cpu;
	struct table_entry entry = entry_at(function, address);
	if (entry.kind == ENTRY_ADDRESS || entry.kind == ENTRY_NUMBER)
		return value_plus(values, entry.kind == ENTRY_ADDRESS ? function->image : function->zero, entry.value);
	value_id value = slot_value(function, state, address);
	if (!value) {
		value = value_of_atom(values, ATOM_LOAD, index, (uint64_t)step->constant);
		set_slot(function, state, address, value);
	}
	return value;
}

/* Compilers add with `or` where they know the low bits to be clear. */
static value_id mix(struct function *function, value_id a, value_id b, uint64_t constant)
{
	struct values *values = &function->values;
	if (!a || !b)
		return NO_VALUE;
	const struct sum *left = sum_of(values, a), *right = sum_of(values, b);
	if (right->count && !left->count)
		return mix(function, b, a, constant);
	constant |= right->constant;
	if (right->count || left->constant & constant)
		return NO_VALUE;
	uint64_t alignment = frame_address(function, a) ? STACK_ALIGNMENT : sum_divisor(left) & -sum_divisor(left);
	return !left->count || constant < alignment ? value_plus(values, a, constant) : NO_VALUE;
}

static value_id choose(struct values *values, uint32_t index, value_id a, value_id b)
{
	value_id choice = a == b ? a : value_of_atom(values, ATOM_CHOICE, index, 0);
	if (a != b && choice) {
		struct atom *atom = atom_of(values, sum_of(values, choice)->terms);
		atom->choices[0] = a;
		atom->choices[1] = b;
	}
	return choice;
}

static value_id mask(struct function *function, uint32_t index, const struct step *step, value_id a, value_id b)
{
	struct values *values = &function->values;
	struct step *masking = &function->sites.items[index].masking;
	*masking = (struct step){ STEP_BITS, step->target, REG_UNKNOWN, REG_ZERO };
	bool swapped = a && !sum_of(values, a)->count;
	if (swapped)
		SWAP(a, b);
	if (!b || sum_of(values, b)->count)
		return NO_VALUE;
	masking->a = swapped ? step->b : step->a;
	masking->constant = (int64_t)sum_of(values, b)->constant;
	return value_bits(values, a, 0, (uint64_t)masking->constant, false);
}

static value_id compute(struct function *function, struct state *state, uint32_t index, const struct step *step)
{
	struct values *values = &function->values;
	value_id a = register_value(function, state, step->a), b = register_value(function, state, step->b);
	uint64_t constant = (uint64_t)step->constant;
	switch (step->kind) {
	case STEP_SUM:
		return value_plus(values, b == function->zero ? a : value_add(values, a, b, (uint64_t)step->factor),
				  constant);
	case STEP_MULTIPLY:
		return value_multiply(values, a, b);
	case STEP_BITS:
	case STEP_SIGNED:
		return value_bits(values, a, step->factor, constant, step->kind == STEP_SIGNED);
	case STEP_AND:
		return mask(function, index, step, a, b);
	case STEP_MIX:
		return mix(function, a, b, constant);
	case STEP_SELECT:
		return choose(values, index, a, b);
	default:
		return load(function, state, index, step);
	}
}

/* `cause` tells apart the unknown values of one instruction. */
static void set_register(struct function *function, struct state *state, uint8_t reg, value_id value, uint32_t index,
			 uint32_t cause)
{
	if (reg == function->abi->stack_pointer && !frame_address(function, value))
		state->at[reg] = value_of_atom(&function->values, ATOM_FRAME, index, cause);
	else if (reg < REG_WRITABLE_COUNT)
		state->at[reg] = value ? value : value_of_atom(&function->values, ATOM_OPAQUE, index, cause);
}

static value_id operand_address(struct function *function, const struct state *state,
				const struct memory_operand *memory)
{
	struct values *values = &function->values;
	value_id address = register_value(function, state, memory->base);
	value_id index = register_value(function, state, memory->index);
	if (memory->flags & MEMORY_NARROW_INDEX)
		index = value_bits(values, index, 0, UINT32_MAX, true);
	if (memory->index != REG_ZERO)
		address = value_add(values, address, index, memory->scale);
	if (memory->flags & MEMORY_THREAD)
		address = value_add(values, address, function->thread, 1);
	if (memory->flags & MEMORY_CPU)
		address = value_add(values, address, function->cpu, 1);
	return value_plus(values, address, (uint64_t)memory->displacement);
}

/* Thread-local variables of libraries are found by a call. NO_VALUE if this is no such call. */
static value_id thread_local_result(struct function *function, const struct state *state)
{
	struct table_entry descriptor = entry_at(function, state->at[function->abi->results[0]]);
	struct table_entry argument = entry_at(function, state->at[function->abi->arguments[0]]);
	if (descriptor.kind == ENTRY_THREAD_DESCRIPTOR)
		return value_of_constant(&function->values, descriptor.value);
	return argument.kind == ENTRY_THREAD_ARGUMENT ? value_plus(&function->values, function->thread, argument.value)
						      : NO_VALUE;
}

/*
 * Only the results are replaced. Code reads another scratch register after a call only if the compiler knows that the
 * callee spares it, and then it does hold the old value.
 */
static void call(struct function *function, struct state *state, uint32_t index)
{
	const struct abi *abi = function->abi;
	const struct signature *callee = function->sites.items[index].callee;
	/* A function that has made no frame can call only the compiler's own helpers, such as those that save
	 * registers. */
	if (!abi->return_address_size && state->at[abi->stack_pointer] == function->entry_state.at[abi->stack_pointer])
		return;
	const char *name = callee ? callee->name : NULL;
	value_id thread_local = name && !strstr(name, "tls_get_addr") ? NO_VALUE : thread_local_result(function, state);
	for (size_t i = 0; i < abi->argument_count; i++)
		forget_slots(function, state, state->at[abi->arguments[i]], POINTER_SIZE);
	if (thread_local && sum_of(&function->values, thread_local)->count)
		set_register(function, state, abi->arguments[0], NO_VALUE, index, abi->arguments[0]);
	state->at[abi->results[0]] =
		thread_local ? thread_local : value_of_atom(&function->values, ATOM_RESULT, index, 0);
	if (!thread_local && (!callee || callee->result->size > POINTER_SIZE))
		state->at[abi->results[1]] = value_of_atom(&function->values, ATOM_RESULT, index, POINTER_SIZE);
}

static void execute(struct function *function, struct state *state, uint32_t index)
{
	const struct instruction *instruction = &function->code.items[index];
	struct site *site = &function->sites.items[index];
	if (instruction->memory.flags)
		site->address = operand_address(function, state, &instruction->memory);
	if (instruction->memory.flags & MEMORY_WRITE)
		forget_slots(function, state, site->address, instruction->memory.width);
	for (uint32_t i = 0; i < instruction->step_count; i++) {
		const struct step *step = &instruction->steps[i];
		if (step->kind != STEP_STORE) {
			set_register(function, state, step->target, compute(function, state, index, step), index,
				     FROM_STEP + i);
		} else if (step->factor == POINTER_SIZE) {
			value_id value = register_value(function, state, step->a);
			set_slot(function, state,
				 value_plus(&function->values, site->address, (uint64_t)step->constant), value);
			site->stored = step->constant ? site->stored : value;
		}
	}
	for (uint64_t left = instruction->clobbers; left; left &= left - 1) {
		uint8_t reg = (uint8_t)__builtin_ctzll(left);
		set_register(function, state, reg, NO_VALUE, index, reg);
	}
	for (size_t i = 0; (instruction->control == CONTROL_CALL || site->callee) && i < function->abi->argument_count;
	     i++)
		site->arguments[i] = state->at[function->abi->arguments[i]];
	if (instruction->control == CONTROL_CALL) {
		site->target = register_value(function, state, instruction->target_register);
		call(function, state, index);
	}
	state->at[REG_TEMP] = state->at[REG_TEMP2] = function->zero;
}

/* For the entry, and for code that is reached in ways that we do not see. */
static void fresh_state(struct function *function, struct state *state, uint32_t index)
{
	const struct abi *abi = function->abi;
	*state = (struct state){ 0 };
	for (uint32_t reg = 0; reg < REG_WRITABLE_COUNT; reg++)
		set_register(function, state, (uint8_t)reg, NO_VALUE, index, ON_ENTRY + reg);
	if (abi->toc != REG_ZERO)
		state->at[abi->toc] = value_plus(&function->values, function->image, function->program->linkage.toc);
	if (abi->thread != REG_ZERO)
		state->at[abi->thread] = function->thread;
}

static value_id join(struct function *function, uint32_t block, uint32_t location)
{
	if (location == function->abi->stack_pointer)
		return value_of_atom(&function->values, ATOM_FRAME, block, AT_JOIN);
	return value_of_atom(&function->values, ATOM_JOIN, block, location);
}

static void enter_block(struct function *function, uint32_t number, struct state *state)
{
	const struct block *block = &function->blocks.items[number];
	bool entered = !block->rank;
	if (entered)
		*state = function->entry_state;
	for (uint32_t i = 0; i < block->source_count; i++) {
		uint32_t source = function->sources.items[block->first_source + i];
		const struct state *other = &function->after[source];
		if (function->blocks.items[source].rank >= block->rank)
			continue;
		if (!entered)
			*state = *other;
		entered = true;
		for (uint32_t at = 0; at < function->location_count; at++)
			if (state->at[at] != other->at[at])
				state->at[at] = state->at[at] && other->at[at] ? join(function, number, at) : NO_VALUE;
	}
	if (!entered)
		fresh_state(function, state, block->first);
	for (uint32_t word = 0; word < COUNT_OF(block->joined); word++)
		for (uint64_t left = block->joined[word]; left; left &= left - 1) {
			uint32_t at = word * 64 + (uint32_t)__builtin_ctzll(left);
			state->at[at] = join(function, number, at);
		}
}

/* Whether what comes round the loops that start at a block is what the pass assumed. */
static bool check_loops(struct function *function, uint32_t number)
{
	struct block *block = &function->blocks.items[number];
	const struct state *assumed = &function->before[number];
	bool holds = true;
	for (uint32_t i = 0; i < block->source_count; i++) {
		uint32_t source = function->sources.items[block->first_source + i];
		if (function->blocks.items[source].rank < block->rank)
			continue;
		for (uint32_t at = 0; at < function->location_count; at++) {
			if (!assumed->at[at] || assumed->at[at] == function->after[source].at[at])
				continue;
			holds &= (block->joined[at / 64] & BIT(at % 64)) != 0;
			block->joined[at / 64] |= BIT(at % 64);
		}
	}
	return holds;
}

bool run_flow(struct function *function, state_observer *observe)
{
	vec_each(number, &function->order) {
		const struct block *block = &function->blocks.items[*number];
		struct state state;
		enter_block(function, *number, &state);
		function->before[*number] = state;
		for (uint32_t index = block->first; index < block->end; index++) {
			if (observe)
				observe(function, index, &state);
			execute(function, &state, index);
		}
		function->after[*number] = state;
	}
	bool settled = true;
	for (uint32_t number = 0; number < function->blocks.count; number++)
		settled &= check_loops(function, number);
	return settled;
}

void start_flow(struct function *function)
{
	struct values *values = &function->values;
	function->zero = value_of_constant(values, 0);
	function->image = function->program->linkage.fixed ? function->zero : value_of_atom(values, ATOM_IMAGE, 0, 0);
	function->thread = value_of_atom(values, ATOM_THREAD, 0, 0);
	function->cpu = function->program->linkage.is_kernel ? value_of_atom(values, ATOM_CPU, 0, 0) : NO_VALUE;
	fresh_state(function, &function->entry_state, NO_INDEX);
	if (function->abi->entry != REG_ZERO)
		function->entry_state.at[function->abi->entry] = value_plus(values, function->image, function->entry);
	table_free(&function->slots);
	function->location_count = FIRST_SLOT;
	vec_each(block, &function->blocks)
		memset(block->joined, 0, sizeof block->joined);
}
