#include "types/infer/candidate.h"

#include "types/dwarf/index.h"

enum { MAX_EMBEDDING = 4, MAX_NEIGHBOURS = 64 };

static uint64_t wrapped(uint64_t offset, uint64_t size)
{
	return offset >> 63 ? (size - -offset % size) % size : offset % size;
}

static struct candidate candidate_at(enum placement placement, const struct data_type *type, uint64_t offset,
				     const struct probe *probe)
{
	struct candidate candidate = { .type = type, .fit = fit_member(type, offset, probe) };
	candidate.placement = candidate.fit.quality == FIT_NONE ? PLACED_NOWHERE : placement;
	return candidate;
}

/* An array is reported as its element. */
struct candidate place_in_variable(const struct data_type *type, uint64_t offset, const struct probe *probe)
{
	struct probe inner = *probe;
	bool past_first = false;
	if (offset >= type->size)
		return (struct candidate){ PLACED_NOWHERE };
	for (; type->kind == TYPE_ARRAY && type->element->size; type = type->element) {
		past_first |= probe_step_through(&inner, type->element->size) && offset >= type->element->size;
		offset %= type->element->size;
		if (!is_aggregate(type->element) && probe->width == type->element->size)
			inner.stride_count = 0;
	}
	struct candidate candidate = candidate_at(PLACED_INSIDE, type, offset, &inner);
	candidate.fit.past_first |= past_first;
	return candidate;
}

/* List links and polymorphic classes are made to be parts of something else. */
static bool is_made_for_embedding(struct catalog *catalog, const struct data_type *type)
{
	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];
		if (starts_with(member->name, "_vptr") || same_layout(catalog_target(catalog, member->type), type))
			return true;
	}
	return false;
}

struct enclosure {
	const struct data_type *inner;
	uint64_t offset;
	const struct probe *probe;
	bool anywhere; /* else only as the first member, as for a cast to a derived type */
	bool embedded;
	/* Where readings end in the struct that is being tried: in another part of the inner type, or elsewhere. */
	bool meets_link, meets_member;
	uint32_t count;
	struct candidate found;
};

static void try_enclosing(struct enclosure *search, const struct data_type *outer, const struct data_type *part,
			  uint64_t start, uint32_t depth)
{
	for (uint32_t i = 0; i < part->member_count; i++) {
		const struct data_member *member = &part->members[i];
		uint64_t place = start + member->offset;
		if (!has_members(member->type) || member->size < search->inner->size || (place && !search->anywhere))
			continue;
		if (!same_layout(member->type, search->inner)) {
			if (depth < MAX_EMBEDDING)
				try_enclosing(search, outer, member->type, place, depth + 1);
			continue;
		}
		struct candidate trial = candidate_at(PLACED_BY_GUESS, outer, place + search->offset, search->probe);
		search->embedded = true;
		/* A struct that holds the enclosing one is no second answer. */
		if (!trial.placement || place + search->offset >= outer->size ||
		    (depth && place + search->offset - start < part->size))
			continue;
		if (passes_through(&trial.fit, search->inner)) {
			search->meets_link = true;
			continue;
		}
		search->meets_member = true;
		search->count += !search->count || !same_answer(&trial, &search->found);
		search->found = trial;
	}
}

static bool list_parts(struct enclosers *all, const struct die_index *unit, const struct data_type *outer,
		       const struct data_type *part, uint32_t depth)
{
	for (const struct data_member *member = part->members; member && member < part->members + part->member_count;
	     member++) {
		if (!has_members(member->type))
			continue;
		union table_value *ends = table_put(&all->ends, layout_of(member->type), (uintptr_t)unit);
		if (!ends)
			return false;
		uint32_t first = (uint32_t)(ends->number >> 32), last = (uint32_t)ends->number;
		if (!last || all->list.items[last - 1].type != outer) {
			if (!vec_append(&all->list, (struct encloser){ outer }))
				return false;
			if (last)
				all->list.items[last - 1].next = (uint32_t)all->list.count;
			ends->number = (uint64_t)(first ?: all->list.count) << 32 | all->list.count;
		}
		if (depth < MAX_EMBEDDING && !list_parts(all, unit, outer, member->type, depth + 1))
			return false;
	}
	return true;
}

/* A C++ unit has tens of thousands of structs, few of which hold any given one. */
static const struct enclosers *enclosers_in_unit(struct function *function, const struct die_index *unit)
{
	struct lane *lane = function->lane;
	union table_value *listed = table_put(&lane->enclosers.listed_units, (uintptr_t)unit, 0);
	if (!function_allocated(function, listed) || listed->number++)
		return &lane->enclosers;
	vec_each(address, &unit->structs) {
		const struct data_type *outer =
			catalog_type(&lane->catalog, (union type_ref){ lane_die(lane, *address) });
		if (!function_allocated(function, list_parts(&lane->enclosers, unit, outer, outer, 0)))
			break;
	}
	return &lane->enclosers;
}

/* A constant offset beyond a struct is p[1], container_of or a cast. It is taken for one only if it cannot be another.
 */
static struct candidate guess(struct function *function, const struct data_type *type, uint64_t offset,
			      const struct probe *probe)
{
	struct catalog *catalog = &function->lane->catalog;
	struct candidate neighbour = candidate_at(PLACED_BY_GUESS, type, wrapped(offset, type->size), probe);
	bool linked = is_made_for_embedding(catalog, type);
	struct enclosure search = { type, offset, probe, .anywhere = linked || offset >> 63 };
	const struct die_index *unit = unit_with_structs(function->lane, function->routine.unit);
	const struct enclosers *all = enclosers_in_unit(function, unit);
	for (uint32_t at = (uint32_t)(table_get(&all->ends, layout_of(type), (uintptr_t)unit).number >> 32); at;
	     at = all->list.items[at - 1].next) {
		const struct data_type *outer = all->list.items[at - 1].type;
		search.meets_link = search.meets_member = false;
		try_enclosing(&search, outer, outer, 0, 0);
		/* A struct on two lists may be reached through either. A mere row of list heads is no rival. */
		search.count += search.meets_link && search.meets_member;
	}
	bool may_be_neighbour = neighbour.fit.quality == FIT_EXACT && !(linked && search.embedded) &&
				magnitude(offset) / type->size < MAX_NEIGHBOURS;
	if (may_be_neighbour && !search.count)
		return neighbour;
	bool encloses = !may_be_neighbour && search.count == 1 && search.found.fit.quality == FIT_EXACT;
	return encloses ? search.found : (struct candidate){ PLACED_NOWHERE };
}

/* A guess may try many structs, so it is kept. */
static struct candidate kept_guess(struct function *function, const struct data_type *type, uint64_t offset,
				   const struct probe *probe)
{
	struct lane *lane = function->lane;
	const uint64_t key[] = { (uintptr_t)function->routine.unit,
				 (uintptr_t)type,
				 offset,
				 probe->width,
				 (uint64_t)probe->bit,
				 probe->is_float,
				 probe->is_signed,
				 probe->is_read,
				 probe->is_pointer };
	uint32_t id = intern(&lane->guess_keys, key, sizeof key);
	if (!function_allocated(function, id != INTERN_FAILED && vec_extend_to(&lane->guesses, (size_t)id + 1)))
		return (struct candidate){ PLACED_NOWHERE };
	if (lane->guesses.items[id])
		return *lane->guesses.items[id];
	struct candidate candidate = guess(function, type, offset, probe);
	lane->guesses.items[id] = arena_copy(&lane->catalog.arena, &candidate, sizeof candidate);
	return candidate;
}

struct candidate place_in_target(struct function *function, const struct data_type *type, uint64_t offset,
				 const struct probe *probe, bool may_guess)
{
	struct probe inner = *probe;
	while (type->kind == TYPE_ARRAY) {
		type = type->element;
		offset = type->size ? wrapped(offset, type->size) : offset;
	}
	if (!type->size)
		return offset >> 63 ? (struct candidate){ PLACED_NOWHERE }
				    : candidate_at(PLACED_INSIDE, type, offset, probe);
	/* An array at the end of the struct takes precedence over the struct's neighbours. */
	if (has_members(type) && !(offset >> 63) && (probe->stride_count || offset >= type->size)) {
		struct candidate within = candidate_at(PLACED_INSIDE, type, offset, probe);
		bool ends_open = within.placement && within.fit.depth && !within.fit.path[0]->size;
		if (ends_open || (within.placement && offset >= type->size))
			return within;
	}
	bool steps = probe_step_through(&inner, type->size);
	if (!has_members(type) && probe->width == type->size) {
		steps |= inner.stride_count > 0;
		inner.stride_count = 0;
	}
	if (offset < type->size)
		return candidate_at(PLACED_INSIDE, type, offset, &inner);
	/* The byte before a text often says which header it has. */
	steps |= offset == UINT64_MAX && type->size == 1 && probe->width == 1;
	if (steps || !has_members(type)) {
		struct candidate element = candidate_at(steps ? PLACED_BY_STRIDE : PLACED_BY_GUESS, type,
							wrapped(offset, type->size), &inner);
		element.fit.past_first = true;
		/* Programs keep headers before their texts, and reach them by a cast. */
		bool is_plausible = element.fit.quality == FIT_EXACT && !(offset >> 63 && type->size == 1);
		return steps || (may_guess && is_plausible) ? element : (struct candidate){ PLACED_NOWHERE };
	}
	/* BTF does not say which of a kernel's structs the code knows. */
	return may_guess && !probe->stride_count && function->routine.unit ? kept_guess(function, type, offset, probe)
									   : (struct candidate){ PLACED_NOWHERE };
}

int compare_candidates(const struct candidate *a, const struct candidate *b)
{
	if (!a->placement || !b->placement)
		return COMPARE(a->placement, b->placement);
	/* The insides of std::atomic or std::vector say less than the struct that holds one. */
	bool a_details = a->type->is_library, b_details = b->type->is_library;
	bool prefers_outer = (a_details && b_details) || a->placement != PLACED_INSIDE;
	int outer = COMPARE(a->type->size, b->type->size);
	const int orders[] = {
		COMPARE(a->placement > PLACED_BY_GUESS, b->placement > PLACED_BY_GUESS),
		COMPARE(a->fit.quality, b->fit.quality),
		COMPARE(has_members(a->type), has_members(b->type)),
		COMPARE(a->placement, b->placement),
		COMPARE(b_details, a_details),
		COMPARE(a->rank > RANK_USE, b->rank > RANK_USE),
		prefers_outer ? outer : 0,
		COMPARE(a->rank, b->rank),
		/* Code that has a pointer to the part at hand most likely goes through it. */
		-outer,
		COMPARE(b->fit.depth, a->fit.depth),
	};
	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

bool same_answer(const struct candidate *a, const struct candidate *b)
{
	return same_layout(a->type, b->type) && same_path(&a->fit, &b->fit);
}
