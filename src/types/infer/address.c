/*
 * An address is a sum of atoms; any part of that sum may be a known pointer, and the rest then
 * index it. The best reading wins. A join is replaced by each of its origins, whose readings must agree.
 */
#include "types/infer/address.h"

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
	struct candidate plain; /* a scalar that the code declares, which stands if weak readings tie */
};

static bool is_weak(const struct candidate *candidate)
{
	return candidate->placement && candidate->rank <= RANK_OUT_OF_SCOPE && has_members(candidate->type);
}

/* A pointer is cast to one struct here and to another there, and neither cast is in sight. */
static bool are_weak_rivals(const struct candidate *a, const struct candidate *b)
{
	return is_weak(a) && is_weak(b) && a->fit.quality == b->fit.quality && a->fit.depth && b->fit.depth &&
	       (a->fit.offset != b->fit.offset ||
		!same_text(a->fit.path[a->fit.depth - 1]->name, b->fit.path[b->fit.depth - 1]->name)) &&
	       !passes_through(&a->fit, b->type) && !passes_through(&b->fit, a->type);
}

static void vote(struct ballot *ballot, const struct candidate *candidate)
{
	int order = compare_candidates(candidate, &ballot->best);
	bool stays_tied = are_weak_rivals(candidate, &ballot->best) ||
			  (ballot->tied && is_weak(candidate) && candidate->fit.quality == ballot->best.fit.quality);
	struct holder holder = ballot->best.holder;
	if (order > 0) {
		bool renames = ballot->best.placement && !has_members(candidate->type) &&
			       candidate->type->size == ballot->best.type->size;
		ballot->best = *candidate;
		ballot->tied = false;
		if (renames && !candidate->holder.name && !candidate->holder.binding)
			ballot->best.holder = holder;
	}
	if (candidate->placement && candidate->rank >= RANK_DECLARED && !has_members(candidate->type) &&
	    candidate->fit.quality == FIT_EXACT)
		ballot->plain = *candidate;
	ballot->tied |= stays_tied || (!order && candidate->placement && has_members(candidate->type) &&
				       !same_answer(candidate, &ballot->best));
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
		/* Where ways have been given one end, that has the scope of any of them. */
		if (rank >= RANK_VISIBLE && fact->block != NO_INDEX &&
		    function->blocks.items[query->block].source_count > 1 &&
		    !dominates(function, fact->block, query->block))
			rank = RANK_OUT_OF_SCOPE;
		/* Compilers move an access out of its variable's scope, but seldom out of the block. */
		if (rank == RANK_OUT_OF_SCOPE && fact->block == query->block)
			rank = RANK_NEARBY;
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
		/* The frame and the image hold many things, and a pointer into them speaks of one. BTF has no better
		 * witness. */
		uint64_t extent = claim->type->size || claim->type->kind != TYPE_ARRAY ? claim->type->size : INT64_MAX;
		bool is_credible = claim->rank >= RANK_VISIBLE || !query->function->routine.unit;
		if (!is_region || (is_credible && rest->offset - claim->constant < extent))
			try_target(query, ballot, claim->type, claim->rank, rest, claim->constant);
	}
}

static struct candidate static_candidate(struct query *query, uint64_t address, const struct probe *probe,
					 enum storage storage)
{
	struct function *function = query->function;
	struct static_variable variable = program_variable(function->lane, function->routine.unit, address, storage);
	if (!variable.type)
		return (struct candidate){ PLACED_NOWHERE };
	struct candidate candidate = place_in_variable(variable.type, address - variable.address, probe);
	candidate.rank = RANK_VISIBLE;
	candidate.holder = (struct holder){ variable.name, .is_array = variable.type->kind == TYPE_ARRAY };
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
		candidate.holder = (struct holder){ .binding = binding, .is_array = binding->type->kind == TYPE_ARRAY };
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
	if (kind == ATOM_CPU)
		return static_candidate(query, offset, probe, STORAGE_CPU);
	if (kind == ATOM_THREAD && !linkage->is_kernel)
		return static_candidate(query, offset - linkage->thread_bias, probe, STORAGE_THREAD);
	if (kind == ATOM_THREAD) {
		const struct data_type *type = query->function->lane->thread_type;
		struct candidate candidate =
			type ? place_in_variable(type, offset, probe) : (struct candidate){ PLACED_NOWHERE };
		candidate.rank = RANK_VISIBLE;
		return candidate;
	}
	bool in_table = linkage_in_table(linkage, offset);
	query->in_constants |=
		in_table || (linkage_is_loaded(linkage, offset) && !linkage_is_writable(linkage, offset));
	return in_table ? (struct candidate){ PLACED_NOWHERE } : static_candidate(query, offset, probe, STORAGE_STATIC);
}

static bool is_region(const struct function *function, const struct sum *base)
{
	return is_static_address(function, base) || sole_atom(&function->values, base, ATOM_FRAME) ||
	       sole_atom(&function->values, base, ATOM_THREAD) || sole_atom(&function->values, base, ATOM_CPU);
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
	/* What looks like an index of bytes here is the pointer to per-CPU memory that was allocated. */
	if (rest->step == 1 && sole_atom(&query->function->values, base, ATOM_CPU))
		return;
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
			if (atom_of(&query->function->values, &address->terms[i])->kind == ATOM_CPU)
				continue;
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
	if (ballot.tied && ballot.plain.placement && is_weak(&ballot.best))
		return ballot.plain;
	query->met_dispute |= ballot.tied;
	return ballot.tied ? (struct candidate){ PLACED_NOWHERE } : ballot.best;
}

/* The argument that an address counts from, or MAX_ARGUMENTS. */
static size_t argument_in(const struct function *function, const struct sum *address)
{
	for (size_t i = 0; address->count == 1 && address->terms[0].factor == 1 && i < function->abi->argument_count;
	     i++)
		if (sum_of(&function->values, function->entry_state.at[function->abi->arguments[i]])->terms[0].atom ==
		    address->terms[0].atom)
			return i;
	return MAX_ARGUMENTS;
}

/* An untyped argument has the type that all callers pass, if the access fits a member of it exactly. */
static struct candidate ask_callers(struct function *function, const struct sum *address, const struct probe *probe)
{
	struct candidate agreed = { PLACED_NOWHERE };
	size_t argument = argument_in(function, address);
	if (argument == MAX_ARGUMENTS)
		return agreed;
	function_find_callers(function);
	vec_each(caller, &function->callers) {
		struct query query = query_at(caller, caller->watched);
		value_id value = caller->sites.items[caller->watched].arguments[argument];
		if (!value)
			return (struct candidate){ PLACED_NOWHERE };
		struct sum passed = sum_copy(sum_of(&caller->values, value));
		passed.constant += address->constant;
		struct candidate candidate = read_address(&query, &passed, probe, 0);
		if (!candidate.placement || candidate.fit.quality != FIT_EXACT || !has_members(candidate.type) ||
		    (agreed.placement && !same_answer(&candidate, &agreed)))
			return (struct candidate){ PLACED_NOWHERE };
		agreed = candidate;
		agreed.holder = (struct holder){ 0 };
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
