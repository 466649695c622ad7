/*
 * An address is a sum of atoms; any part of that sum may be a known pointer, and the rest then
 * index it. The best reading wins. A join is replaced by each of its origins, whose readings must agree.
 */
#include "types/address.h"

enum { MAX_JOIN_DEPTH = 8, MAX_EXPANSIONS = 96, MAX_EARLY_STEPS = 16 };

/* An address less a known pointer. */
struct remainder {
	uint64_t offset;
	struct probe probe;
	uint64_t step; /* the least stride of an index whose first value is unknown, or 0 */
};

struct ballot {
	struct candidate best;
	bool tied;
};

static void vote(struct ballot *ballot, const struct candidate *candidate)
{
	int order = compare_candidates(candidate, &ballot->best);
	if (order > 0)
		*ballot = (struct ballot){ *candidate };
	else if (!order && candidate->placement && has_members(candidate->type) &&
		 !same_answer(candidate, &ballot->best))
		ballot->tied = true;
}

/* a[i - 1] starts before its array, so one element further is tried as well. */
static struct candidate settle_index(struct candidate here, struct candidate further)
{
	return further.placement == PLACED_INSIDE && !further.fit.past_first ? further : here;
}

static bool may_start_early(const struct remainder *rest, const struct candidate *here)
{
	return rest->step && (!here->placement || here->fit.past_first);
}

static void try_target(struct query *query, struct ballot *ballot, const struct data_type *type, uint32_t rank,
		       const struct remainder *rest, uint64_t start)
{
	if (!type || type->kind == TYPE_VOID)
		return;
	uint64_t offset = rest->offset - start;
	bool may_guess = query->may_guess && rank > RANK_USE;
	struct candidate candidate = place_in_target(query->function, type, offset, &rest->probe, may_guess);
	if (may_start_early(rest, &candidate))
		candidate = settle_index(
			candidate, place_in_target(query->function, type, offset + rest->step, &rest->probe, false));
	candidate.rank = rank;
	query->met_type = true;
	vote(ballot, &candidate);
}

static uint32_t rank_of_variable(const struct query *query, uint32_t scope, uint64_t start, uint64_t end)
{
	if (query->scope < scope || query->scope >= query->function->scopes.items[scope].end)
		return RANK_OUT_OF_SCOPE;
	return RANK_VISIBLE + 2 * query->function->scopes.items[scope].depth + (query->pc >= start && query->pc <= end);
}

/* Each inlined call repeats what is known of its arguments, so facts that say the same are tried as one. */
struct claims {
	struct claim {
		const struct data_type *type;
		uint64_t constant;
		uint32_t rank;
	} items[MAX_FACTS_PER_POINTER];
	uint32_t count;
};

static void gather_claims(const struct query *query, const struct sum *atoms, struct claims *claims)
{
	struct function *function = query->function;
	claims->count = 0;
	for (uint64_t at = table_get(&function->first_facts, value_of_sum(&function->values, atoms), 0).number; at;
	     at = function->facts.items[at - 1].next) {
		const struct fact *fact = &function->facts.items[at - 1];
		uint32_t rank = fact->evidence == EVIDENCE_USE
					? RANK_USE
					: rank_of_variable(query, fact->scope, fact->start, fact->end);
		struct claim *claim = claims->items, *end = claim + claims->count;
		while (claim < end && (claim->type != fact->type || claim->constant != fact->constant))
			claim++;
		*claim = (struct claim){ fact->type, fact->constant, claim < end ? MAX(rank, claim->rank) : rank };
		claims->count += claim == end;
	}
}

static void try_facts(struct query *query, struct ballot *ballot, const struct sum *atoms, const struct remainder *rest,
		      bool is_region)
{
	struct claims claims;
	gather_claims(query, atoms, &claims);
	for (const struct claim *claim = claims.items; claim < claims.items + claims.count; claim++) {
		/* The frame and the image hold many things, and a pointer into them speaks of one. */
		uint64_t extent = claim->type->size || claim->type->kind != TYPE_ARRAY ? claim->type->size : INT64_MAX;
		if (!is_region || (claim->rank >= RANK_VISIBLE && rest->offset - claim->constant < extent))
			try_target(query, ballot, claim->type, claim->rank, rest, claim->constant);
	}
}

static struct candidate static_candidate(struct query *query, uint64_t address, const struct probe *probe,
					 bool thread_local)
{
	struct function *function = query->function;
	struct static_variable variable = program_variable(function->lane, function->unit, address, thread_local);
	if (!variable.type)
		return (struct candidate){ PLACED_NOWHERE };
	struct candidate candidate = place_in_variable(variable.type, address - variable.address, probe);
	candidate.rank = RANK_VISIBLE;
	query->met_type = true;
	return candidate;
}

static struct candidate frame_candidate(struct query *query, uint64_t atom, uint64_t offset, const struct probe *probe)
{
	struct ballot ballot = { 0 };
	vec_each(object, &query->function->objects) {
		const struct binding *binding = object->binding;
		if (object->atom != atom || offset - object->offset >= binding->type->size)
			continue;
		struct candidate candidate = place_in_variable(binding->type, offset - object->offset, probe);
		candidate.rank = rank_of_variable(query, binding->scope, binding->start, binding->end);
		/* Variables of different scopes share their places. */
		bool visible = candidate.rank >= RANK_VISIBLE, rival_visible = ballot.best.rank >= RANK_VISIBLE;
		if (!visible && (rival_visible || !binding->lasting))
			continue;
		if (visible && !rival_visible)
			ballot = (struct ballot){ 0 };
		ballot.tied |= !visible && candidate.placement && ballot.best.placement &&
			       !same_answer(&candidate, &ballot.best);
		if (!ballot.tied)
			vote(&ballot, &candidate);
	}
	return ballot.tied ? (struct candidate){ PLACED_NOWHERE } : ballot.best;
}

static struct candidate region_candidate(struct query *query, const struct sum *base, uint64_t offset,
					 const struct probe *probe)
{
	const struct linkage *linkage = &query->function->program->linkage;
	enum atom_kind kind = base->count ? atom_of(&query->function->values, base->terms)->kind : ATOM_IMAGE;
	if (kind == ATOM_FRAME)
		return frame_candidate(query, base->terms[0].atom, offset, probe);
	if (kind == ATOM_THREAD)
		return static_candidate(query, offset - linkage->thread_bias, probe, true);
	if (!linkage_is_loaded(linkage, offset))
		return (struct candidate){ PLACED_NOWHERE };
	bool in_table = linkage_in_table(linkage, offset);
	query->in_constants |= in_table || !linkage_is_writable(linkage, offset);
	return in_table ? (struct candidate){ PLACED_NOWHERE } : static_candidate(query, offset, probe, false);
}

static bool is_region(const struct function *function, const struct sum *base)
{
	return is_static_address(function, base) || sole_atom(&function->values, base, ATOM_FRAME) ||
	       sole_atom(&function->values, base, ATOM_THREAD);
}

const struct data_type *declared_target(const struct function *function, const struct sum *base)
{
	const struct atom *atom = sole_atom(&function->values, base, ATOM_LOAD);
	atom = atom ? atom : sole_atom(&function->values, base, ATOM_RESULT);
	return atom && atom->detail <= POINTER_SIZE ? function->sites.items[atom->site].targets[atom->detail != 0]
						    : NULL;
}

/* b[i - 3] has the address of a late element of whatever array lies before b. */
static bool nears_other_array(struct query *query, const struct sum *base, const struct remainder *rest,
			      const struct candidate *here)
{
	for (uint64_t steps = 2; steps <= MAX_EARLY_STEPS; steps++) {
		struct query trial = *query;
		struct candidate further =
			region_candidate(&trial, base, rest->offset + steps * rest->step, &rest->probe);
		if (further.placement && !further.fit.past_first && !same_layout(further.type, here->type))
			return true;
	}
	return false;
}

static void try_base(struct query *query, struct ballot *ballot, const struct sum *base, const struct remainder *rest)
{
	bool region = is_region(query->function, base);
	if (region) {
		struct candidate candidate = region_candidate(query, base, rest->offset, &rest->probe);
		if (may_start_early(rest, &candidate))
			candidate = settle_index(
				candidate, region_candidate(query, base, rest->offset + rest->step, &rest->probe));
		if (!(candidate.placement && may_start_early(rest, &candidate) &&
		      nears_other_array(query, base, rest, &candidate)))
			vote(ballot, &candidate);
	}
	if (region || base->count)
		try_facts(query, ballot, base, rest, region);
	try_target(query, ballot, declared_target(query->function, base), RANK_DECLARED, rest, 0);
}

/* A term that is known to be a pointer cannot be the index of another. */
static bool is_pointer_term(const struct function *function, const struct term *term)
{
	struct sum alone = { 0, 1, { *term } };
	const struct data_type *target = declared_target(function, &alone);
	return is_region(function, &alone) || (target && target->size);
}

static void try_parts(struct query *query, struct ballot *ballot, const struct sum *address, const struct probe *probe)
{
	for (uint32_t chosen = 0; chosen < BIT(address->count); chosen++) {
		struct sum base = { 0 };
		struct remainder rest = { address->constant, *probe };
		bool plausible = true;
		for (uint32_t i = 0; i < address->count; i++) {
			uint64_t stride = magnitude(address->terms[i].factor);
			if (chosen & BIT(i)) {
				base.terms[base.count++] = address->terms[i];
				continue;
			}
			plausible &= !is_pointer_term(query->function, &address->terms[i]);
			probe_add_stride(&rest.probe, stride);
			rest.step = rest.step ? MIN(rest.step, stride) : stride;
		}
		if (plausible)
			try_base(query, ballot, &base, &rest);
	}
}

static bool substitute(struct sum *address, struct probe *probe, struct term term, const struct expansion *expansion,
		       const struct sum *origin)
{
	probe_add_stride(probe, expansion->stride * magnitude(term.factor));
	return sum_add(address, &(struct sum){ 0, 1, { term } }, UINT64_MAX) && sum_add(address, origin, term.factor);
}

/* A counter that starts from a constant becomes that constant and a stride. */
static void resolve_counters(struct function *function, struct sum *address, struct probe *probe)
{
	for (size_t i = (size_t)address->count; i--;) {
		const struct expansion *expansion = expansion_of(function, &address->terms[i]);
		if (expansion && expansion->count == 1 && !expansion->origins[0].count)
			substitute(address, probe, address->terms[i], expansion, expansion->origins);
	}
}

static struct candidate read_address(struct query *query, const struct sum *address, const struct probe *probe,
				     uint32_t depth);

/* Origins about which nothing is known, such as null, have no say. */
static struct candidate read_origins(struct query *query, const struct sum *address, const struct probe *probe,
				     struct term term, uint32_t depth)
{
	const struct expansion *expansion = expansion_of(query->function, &term);
	struct candidate agreed = { PLACED_NOWHERE };
	for (uint32_t i = 0; expansion && i < expansion->count; i++) {
		struct sum replaced = *address;
		struct probe strided = *probe;
		if (++query->expansions > MAX_EXPANSIONS)
			break;
		if (!substitute(&replaced, &strided, term, expansion, &expansion->origins[i]))
			continue;
		struct candidate candidate = read_address(query, &replaced, &strided, depth + 1);
		if (candidate.placement && agreed.placement && !same_answer(&candidate, &agreed)) {
			query->met_dispute = true;
			return (struct candidate){ PLACED_NOWHERE };
		}
		if (compare_candidates(&candidate, &agreed) > 0)
			agreed = candidate;
	}
	return agreed;
}

static struct candidate read_address(struct query *query, const struct sum *address, const struct probe *probe,
				     uint32_t depth)
{
	struct ballot ballot = { 0 };
	struct sum counted = *address;
	struct probe strided = *probe;
	resolve_counters(query->function, &counted, &strided);
	try_parts(query, &ballot, &counted, &strided);
	if (counted.count != address->count) {
		/* A variable may be given in terms of the counter. */
		struct ballot uncounted = { 0 };
		try_parts(query, &uncounted, address, probe);
		if (!uncounted.tied && (!ballot.best.placement || uncounted.best.rank > ballot.best.rank))
			vote(&ballot, &uncounted.best);
	}
	bool certain = ballot.best.placement == PLACED_INSIDE && ballot.best.rank >= RANK_VISIBLE &&
		       has_members(ballot.best.type) && ballot.best.fit.quality == FIT_EXACT;
	for (size_t i = 0; !certain && depth < MAX_JOIN_DEPTH && i < counted.count; i++) {
		if (magnitude(counted.terms[i].factor) != 1)
			continue;
		struct candidate candidate = read_origins(query, &counted, &strided, counted.terms[i], depth);
		if (compare_candidates(&candidate, &ballot.best) > 0)
			ballot = (struct ballot){ candidate };
	}
	query->met_dispute |= ballot.tied;
	return ballot.tied ? (struct candidate){ PLACED_NOWHERE } : ballot.best;
}

/* The argument register that an address counts from, or REG_UNKNOWN. */
static uint8_t argument_in(const struct function *function, const struct sum *address)
{
	for (size_t i = 0; address->count == 1 && address->terms[0].factor == 1 && i < function->abi->argument_count;
	     i++) {
		uint8_t reg = function->abi->arguments[i];
		if (sum_of(&function->values, function->entry_state.at[reg])->terms[0].atom == address->terms[0].atom)
			return reg;
	}
	return REG_UNKNOWN;
}

/* An untyped argument has the type that all callers pass, if the access fits a member of it exactly. */
static struct candidate ask_callers(struct function *function, const struct sum *address, const struct probe *probe)
{
	struct candidate agreed = { PLACED_NOWHERE };
	uint8_t reg = argument_in(function, address);
	if (reg == REG_UNKNOWN)
		return agreed;
	function_find_callers(function);
	vec_each(caller, &function->callers) {
		struct query query = query_at(caller, caller->watched);
		struct sum passed = sum_copy(sum_of(&caller->values, caller->watched_state.at[reg]));
		passed.constant += address->constant;
		struct candidate candidate = read_address(&query, &passed, probe, 0);
		if (!candidate.placement || candidate.fit.quality != FIT_EXACT || !has_members(candidate.type) ||
		    (agreed.placement && !same_answer(&candidate, &agreed)))
			return (struct candidate){ PLACED_NOWHERE };
		agreed = candidate;
	}
	return agreed;
}

struct candidate read_access(struct query *query, const struct sum *address, const struct probe *probe)
{
	struct candidate candidate = read_address(query, address, probe, 0);
	if (candidate.placement || query->met_dispute)
		return candidate;
	if (!query->met_type)
		return ask_callers(query->function, address, probe);
	query->may_guess = true;
	query->expansions = 0;
	return read_address(query, address, probe, 0);
}
