/* Learns what values point at: from the variables that hold them, and from the functions that take or return them. */
#include <dwarf.h>

#include "types/flow/function.h"

enum { MAX_INSTRUCTIONS_PER_BINDING = 1024 };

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
	note_news(function, &atoms);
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
		fact = (struct fact){ target,
				      0,
				      binding->start,
				      binding->end,
				      binding->scope,
				      EVIDENCE_VARIABLE,
				      .binding = binding,
				      binding->lasting ? NO_INDEX : function->observed_block };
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
	struct location location = evaluate_location(function, binding, state);
	if (!location.value)
		return;
	if (location.in_memory && is_aggregate(type)) {
		/* Of the variables in the frame, only arrays of variable length are not known as objects. */
		if (!type->size || !sole_atom(&function->values, sum_of(&function->values, location.value), ATOM_FRAME))
			add_fact(function, location.value, type, binding);
		return;
	}
	const struct data_type *pointer = type->size == POINTER_SIZE ? pointer_at(type, 0) : NULL;
	if (pointer)
		add_fact(function, location.in_memory ? slot_value(function, state, location.value) : location.value,
			 catalog_target(&function->lane->catalog, pointer), binding);
}

bool type_arguments(struct function *function, const struct site *call, const struct signature *callee)
{
	bool learnt = false;
	for (size_t i = 0; i < MAX_ARGUMENTS; i++)
		if (callee->parameters[i].type)
			learnt |= add_fact(function, call->arguments[i],
					   catalog_target(&function->lane->catalog, callee->parameters[i].type), NULL);
	return learnt;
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
	struct catalog *catalog = &function->lane->catalog;
	struct site *site = &function->sites.items[index];
	if (site->first_check)
		function->observed_block = block_of(function, index);
	for (uint32_t at = site->first_check; at; at = function->checks.items[at - 1].next)
		apply_binding(function, function->checks.items[at - 1].binding, state);
	if (site->callee)
		type_arguments(function, site, site->callee);
	if (function->code.items[index].control == CONTROL_RETURN && function->signature)
		add_fact(function, state->at[function->abi->results[0]],
			 catalog_target(catalog, function->signature->result), NULL);
}

static void add_check(struct function *function, const struct binding *binding, uint32_t index)
{
	struct site *site = &function->sites.items[index];
	if (function_allocated(function, vec_append(&function->checks, (struct check){ binding, site->first_check })))
		site->first_check = (uint32_t)function->checks.count;
}

/* The register that a location starts from, or REG_UNKNOWN. */
static uint8_t register_of(const struct binding *binding)
{
	uint8_t code = binding->operations->atom;
	return (uint8_t)(code >= DW_OP_reg0 && code <= DW_OP_breg31 ? (code - DW_OP_reg0) % 32 : REG_UNKNOWN);
}

static bool writes_register(const struct instruction *instruction, uint8_t reg)
{
	for (uint32_t i = 0; i < instruction->step_count; i++)
		if (instruction->steps[i].target == reg)
			return true;
	return instruction->clobbers & BIT(reg) || instruction->control == CONTROL_CALL;
}

/* A variable that stays in one place takes new values where its register is written and where ways join. */
static void check_throughout(struct function *function, const struct binding *binding, uint32_t first)
{
	const struct instruction *code = function->code.items;
	const struct block *block = &function->blocks.items[block_of(function, first)];
	size_t end = MIN(function->code.count, first + MAX_INSTRUCTIONS_PER_BINDING);
	if (code[first].address == binding->start && !is_ambiguous(function, binding, first))
		add_check(function, binding, first);
	for (uint32_t i = first + 1; i < end && code[i].address < binding->end; i++) {
		block += i == block->end;
		if (i == block->first || writes_register(&code[i - 1], register_of(binding)))
			add_check(function, binding, i);
	}
}

/* An over-aligned variable is addressed from a register of its own, which the epilogue restores. */
static void check_once(struct function *function, const struct binding *binding)
{
	uint32_t index = instruction_from(function, binding->at + 1);
	bool in_memory = is_aggregate(binding->type) && binding->count == 1 &&
			 binding->operations->atom >= DW_OP_breg0 && binding->operations->atom <= DW_OP_breg31;
	while (index && in_memory && binding->at != function->entry &&
	       function->code.items[index - 1].memory.base != register_of(binding))
		index--;
	if (index)
		add_check(function, binding, index - 1);
}

void gather_facts(struct function *function)
{
	vec_each(binding, &function->bindings) {
		uint32_t first = instruction_from(function, binding->start);
		if (binding->type->kind != TYPE_POINTER && !is_aggregate(binding->type))
			continue;
		if (binding->lasting)
			check_once(function, binding);
		else if (first < function->code.count)
			check_throughout(function, binding, first);
	}
	run_flow(function, observe_facts);
}
