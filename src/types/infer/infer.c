/* Types the accesses in rounds, as each loaded, returned or stored pointer may tell the type of further ones. */
#include "types/infer/address.h"

enum { MAX_ROUNDS = 6, MOST_STEPS_TO_JUMP = 8 };

/* The width of each register of a pair, else of the whole access. */
static uint32_t element_width(const struct instruction *instruction)
{
	for (const struct step *step = instruction->steps; step < instruction->steps + instruction->step_count; step++)
		if (step->kind == STEP_LOAD || step->kind == STEP_STORE)
			return (uint32_t)step->factor;
	return instruction->memory.width;
}

static struct candidate read_operand(struct query *query, uint32_t index, uint64_t offset)
{
	struct function *function = query->function;
	const struct instruction *instruction = &function->code.items[index];
	const struct site *site = &function->sites.items[index];
	struct probe probe = {
		.width = element_width(instruction),
		.is_float = instruction->memory.flags & MEMORY_FLOAT,
		.is_signed = instruction->memory.flags & MEMORY_SIGNED,
		.is_read = instruction->memory.flags & MEMORY_READ,
		.is_pointer = site->is_pointer,
		.bit = offset ? NO_BIT : site->bit,
	};
	struct sum address = sum_copy(sum_of(&function->values, site->address));
	address.constant += offset;

	return read_access(query, &address, &probe);
}

static const struct data_type *target_of_member(struct catalog *catalog, const struct candidate *candidate)
{
	bool points = candidate->placement && candidate->fit.quality == FIT_EXACT && candidate->fit.leaf &&
		      candidate->fit.leaf->kind == TYPE_POINTER;
	return points ? catalog_target(catalog, candidate->fit.leaf) : NULL;
}

static bool set_target(struct function *function, struct site *site, size_t which, const struct data_type *target)
{
	if (site->targets[which] == target)
		return false;
	site->targets[which] = target;
	site->news = ++function->clock;
	return true;
}

/* True if anything new was learnt. */
static bool infer_result(struct function *function, uint32_t index)
{
	struct catalog *catalog = &function->lane->catalog;
	struct site *site = &function->sites.items[index];
	const struct data_type *result = site->callee ? site->callee->result : NULL;
	bool changed = false;
	if (!result && site->target) {
		const struct sum *target = sum_of(&function->values, site->target);
		const struct atom *load = sole_atom(&function->values, target, ATOM_LOAD);
		const struct data_type *callee =
			load && load->site == index ? site->called : declared_target(function, target);
		uint64_t fact = table_get(&function->first_facts, site->target, 0).number;
		callee = callee || !fact ? callee : function->facts.items[fact - 1].type;
		const struct signature *signature =
			callee && callee->kind == TYPE_FUNCTION ? catalog_signature(catalog, ref_of(callee)) : NULL;
		result = signature ? signature->result : NULL;
		changed = signature && type_arguments(function, site, signature);
	}
	/* A small struct comes back in registers. */
	for (size_t i = 0; result && result->size <= sizeof(uint64_t[2]) && i < 2; i++) {
		const struct data_type *pointer = pointer_at(result, i * POINTER_SIZE);
		changed |= set_target(function, site, i, pointer ? catalog_target(catalog, pointer) : NULL);
	}
	return changed;
}

/* The entry is jumped through, at once or when it has been added to the table's address. */
static bool reads_jump_table(const struct function *function, uint32_t index, const struct sum *address)
{
	const struct block *block = &function->blocks.items[block_of(function, index)];
	bool is_indexed = address->count > !function->program->linkage.fixed;
	return is_indexed && block->next[0] == function->blocks.count - 1 &&
	       function->code.items[index].memory.width >= function->code.items[index].memory.scale &&
	       block->end - index <= MOST_STEPS_TO_JUMP;
}

static enum access_outcome outcome_without_type(const struct query *query, uint32_t index, const struct sum *address)
{
	const struct function *function = query->function;
	if (function->abi->canary && sole_atom(&function->values, address, function->cpu ? ATOM_CPU : ATOM_THREAD) &&
	    address->constant == (uint64_t)function->abi->canary)
		return ACCESS_CANARY;
	if (sole_atom(&function->values, address, ATOM_FRAME))
		return ACCESS_STACK;
	if (query->met_type || !query->in_constants)
		return query->met_type ? ACCESS_NO_MEMBER : ACCESS_NO_TYPE;
	if (linkage_in_table(&function->program->linkage, address->constant))
		return ACCESS_GOT;
	return reads_jump_table(function, index, address) ? ACCESS_JUMP_TABLE : ACCESS_LITERAL;
}

/* True if anything new was learnt. */
static bool infer_access(struct function *function, uint32_t index)
{
	struct catalog *catalog = &function->lane->catalog;
	const struct instruction *instruction = &function->code.items[index];
	struct site *site = &function->sites.items[index];
	struct query query = query_at(function, index), second_query = query;
	site->inferred = function->clock + 1;
	struct candidate candidate =
		site->disputed ? (struct candidate){ PLACED_NOWHERE } : read_operand(&query, index, 0);
	/* An answer that undermined itself round a loop is not tried again. */
	site->disputed |= site->type && !candidate.placement;
	site->type = candidate.placement ? candidate.type : NULL;
	const struct sum *address = sum_of(&function->values, site->address);
	site->outcome = site->type ? ACCESS_TYPED : outcome_without_type(&query, index, address);
	site->fit = candidate.fit;
	site->holder = candidate.holder;

	const struct data_type *target = target_of_member(catalog, &candidate);
	const char *import = site->outcome == ACCESS_GOT && is_static_address(function, address)
				     ? linkage_import(&function->program->linkage, address->constant)
				     : NULL;
	if (import)
		target = function->program->format->find_import(function->lane, function->routine.unit, import);
	if (instruction->control == CONTROL_CALL) {
		site->called = target;
		return false;
	}
	bool changed = set_target(function, site, 0, target);
	if (target && site->stored)
		changed |= add_fact(function, site->stored, target, NULL);
	if (instruction->memory.width == 2 * POINTER_SIZE && element_width(instruction) == POINTER_SIZE) {
		struct candidate second = read_operand(&second_query, index, POINTER_SIZE);
		changed |= set_target(function, site, 1, site->disputed ? NULL : target_of_member(catalog, &second));
	}
	return changed;
}

/* That tells a pointer from an integer in a union. */
static void mark_loaded_pointers(struct function *function)
{
	vec_each(site, &function->sites) {
		const struct atom *load = site->address ? sole_atom(&function->values,
								    sum_of(&function->values, site->address), ATOM_LOAD)
							: NULL;
		if (load && !load->detail)
			function->sites.items[load->site].is_pointer = true;
	}
}

/* Whether reading the site again may give another answer. */
static bool is_outdated(const struct function *function, const struct site *site)
{
	const struct sum *address = sum_of(&function->values, site->address);
	uint32_t news = address->count ? 0 : function->clock;
	for (const struct term *term = address->terms; term < address->terms + address->count; term++) {
		const struct atom *atom = atom_of(&function->values, term);
		news = MAX(news, atom->news);
		if (atom->kind == ATOM_LOAD || atom->kind == ATOM_RESULT)
			news = MAX(news, function->sites.items[atom->site].news);
		if (atom->kind == ATOM_JOIN || atom->kind == ATOM_CHOICE)
			news = function->clock;
	}
	return news >= site->inferred;
}

static bool infer_round(struct function *function)
{
	bool changed = false;
	vec_each(number, &function->order) {
		const struct block *block = &function->blocks.items[*number];
		for (uint32_t index = block->first; index < block->end; index++) {
			const struct instruction *instruction = &function->code.items[index];
			struct site *site = &function->sites.items[index];
			if (!instruction->memory.flags)
				site->outcome = ACCESS_NO_MEMORY;
			else if (instruction->memory.flags & MEMORY_STACK)
				site->outcome = ACCESS_STACK;
			else if (!site->address)
				site->outcome = ACCESS_NO_TYPE;
			else if (is_outdated(function, site))
				changed |= infer_access(function, index);
			if (instruction->control == CONTROL_CALL)
				changed |= infer_result(function, index);
		}
	}
	return changed;
}

void infer_accesses(struct function *function)
{
	mark_loaded_pointers(function);
	for (uint32_t round = 0; round < MAX_ROUNDS && !function_failed(function) && infer_round(function);)
		round++;
}
