/* Sees through joins: a pointer that a loop advances is its first value plus a multiple of the step. */
#include "types/flow/function.h"

enum { MAX_MEMBERS = 48 };

/* The joins and choices that lie in the loop of the first, each with what is added between it and the first. */
struct cycle {
	struct function *function;
	struct member {
		uint64_t atom, distance;
	} members[MAX_MEMBERS];
	uint32_t count;
	struct expansion expansion;
	bool too_large;
};

static bool is_merge(const struct atom *atom)
{
	return atom->kind == ATOM_JOIN || atom->kind == ATOM_CHOICE;
}

/* Rises along every way that is no loop. */
static uint64_t position_of(const struct function *function, const struct atom *atom)
{
	uint32_t block = atom->kind == ATOM_JOIN ? atom->site : block_of(function, atom->site);
	return (uint64_t)function->blocks.items[block].rank << 32 | (atom->kind == ATOM_JOIN ? 0 : atom->site + 1);
}

static const struct member *find_member(const struct cycle *cycle, uint64_t atom)
{
	for (uint32_t i = 0; i < cycle->count; i++)
		if (cycle->members[i].atom == atom)
			return &cycle->members[i];
	return NULL;
}

/* The term that carries the value round the loop, or NULL. */
static const struct term *carrier(const struct cycle *cycle, const struct sum *sum)
{
	const struct function *function = cycle->function;
	uint64_t start = position_of(function, &function->values.atoms.items[cycle->members[0].atom]);
	const struct term *found = NULL;
	for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
		const struct atom *atom = atom_of(&function->values, term);
		if (term->factor != 1 || !is_merge(atom) || position_of(function, atom) < start)
			continue;
		if (find_member(cycle, term->atom))
			return term;
		found = found ? found : term;
	}
	return found;
}

static void add_origin(struct cycle *cycle, const struct sum *origin)
{
	struct expansion *expansion = &cycle->expansion;
	for (uint32_t i = 0; i < expansion->count; i++)
		if (memcmp(&expansion->origins[i], origin, sum_size(origin)) == 0)
			return;
	if (expansion->count < MAX_ORIGINS)
		expansion->origins[expansion->count++] = *origin;
	else
		cycle->too_large = true;
}

static void follow(struct cycle *cycle, value_id input, uint64_t distance)
{
	if (!input)
		return;
	uint64_t *stride = &cycle->expansion.stride;
	struct sum sum = sum_copy(sum_of(&cycle->function->values, input));
	const struct term *next = carrier(cycle, &sum);
	if (input != cycle->function->zero)
		sum.constant += distance;
	if (!next) {
		add_origin(cycle, &sum);
		return;
	}
	for (const struct term *term = sum.terms; term < sum.terms + sum.count; term++)
		if (term != next)
			*stride = common_divisor(*stride, magnitude(term->factor));
	const struct member *known = find_member(cycle, next->atom);
	if (known)
		*stride = common_divisor(*stride, magnitude(sum.constant - known->distance));
	else if (cycle->count < MAX_MEMBERS)
		cycle->members[cycle->count++] = (struct member){ next->atom, sum.constant };
	else
		cycle->too_large = true;
}

static void follow_inputs(struct cycle *cycle, struct member member)
{
	const struct function *function = cycle->function;
	const struct atom *atom = &function->values.atoms.items[member.atom];
	if (atom->kind == ATOM_CHOICE) {
		follow(cycle, atom->choices[0], member.distance);
		follow(cycle, atom->choices[1], member.distance);
		return;
	}
	const struct block *block = &function->blocks.items[atom->site];
	if (!block->rank)
		follow(cycle, function->entry_state.at[atom->detail], member.distance);
	for (uint32_t i = 0; i < block->source_count; i++)
		follow(cycle, function->after[function->sources.items[block->first_source + i]].at[atom->detail],
		       member.distance);
}

const struct expansion *expansion_of(struct function *function, const struct term *term)
{
	static const struct expansion none = { 0 };
	if (!is_merge(atom_of(&function->values, term)))
		return NULL;
	union table_value *known = table_put(&function->expansions, term->atom, 0);
	if (!function_allocated(function, known))
		return NULL;
	if (!known->pointer) {
		struct cycle cycle = { function, { { term->atom } }, 1 };
		for (uint32_t i = 0; i < cycle.count && !cycle.too_large; i++)
			follow_inputs(&cycle, cycle.members[i]);
		known->pointer = cycle.too_large
					 ? (void *)&none
					 : arena_copy(&function->arena, &cycle.expansion, sizeof cycle.expansion);
	}
	const struct expansion *expansion = known->pointer;
	return function_allocated(function, expansion) && expansion->count ? expansion : NULL;
}
