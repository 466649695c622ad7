#include "analysis/structs/proposal.h"

/* malloc() gives this much. A member is hot if its uses have the share of the cost. */
enum { HEAP_ALIGNMENT = 16, POINTER = 8, HOT_PERCENT = 2 };

#define COLD BIT(62)

/* What decides a member's place, in this order. */
struct rank {
	uint32_t member;
	uint32_t stage; /* bases come first, and a flexible array last */
	uint32_t group; /* of those that are falsely shared with each other, no two have the same */
	uint32_t use;	/* the costliest that touches it */
	uint32_t alignment;
	bool is_hot;
};

enum { STAGE_BASE, STAGE_HOT, STAGE_LARGE, STAGE_COLD, STAGE_FLEXIBLE };

static uint32_t lines_from(const struct arrangement *arrangement, const struct use *use, uint64_t start,
			   uint64_t line_size)
{
	enum { MOST = 256 };
	uint64_t lines[MOST + 2];
	uint32_t count = 0, distinct = 0;
	for (const struct touch *touch = use->touches; touch < use->touches + use->count && count < MOST; touch++) {
		uint64_t first = start + arrangement->offsets[touch->member] + touch->within;
		lines[count++] = first / line_size;
		lines[count++] = (first + MAX(touch->width, 1) - 1) / line_size;
	}
	qsort(lines, count, sizeof *lines, compare_u64);
	for (uint32_t i = 0; i < count; i++)
		distinct += !i || lines[i] != lines[i - 1];
	return distinct;
}

double lines_of_use(const struct struct_usage *usage, const struct arrangement *arrangement, const struct use *use)
{
	uint64_t line_size = usage->samples->line_size, total = 0, starts = 0;
	uint64_t step = MAX(arrangement->alignment, MIN(arrangement->size & -arrangement->size, HEAP_ALIGNMENT));
	for (uint64_t start = 0; start < line_size; start += step, starts++)
		total += lines_from(arrangement, use, start, line_size);
	double lines = (double)total / (double)starts;
	bool is_all_hot = true;
	for (uint32_t i = 0; i < use->count; i++)
		is_all_hot &= arrangement->offsets[use->touches[i].member] < COLD;
	/* Neighbours share their lines. */
	return use->walks && is_all_hot ? MIN(lines, (double)arrangement->size / (double)line_size) : lines;
}

static void judge(const struct struct_usage *usage, struct arrangement *arrangement)
{
	arrangement->lines = 0;
	vec_each(use, &usage->uses)
		arrangement->lines +=
			lines_of_use(usage, arrangement, use) * (double)use->cost / (double)MAX(usage->cost, 1);
}

/* By the rules of the System V ABIs. Gives the bit after the member. */
static uint64_t place(const struct data_member *member, uint64_t bit, uint64_t alignment, uint64_t *offset)
{
	uint64_t unit = MAX(member->type->size, 1) * 8;
	if (!member->bit_count || alignment > member->alignment)
		bit = round_up(bit, alignment * 8);
	else if (bit / unit != (bit + member->bit_count - 1) / unit)
		bit += unit - bit % unit;
	*offset = bit / 8;
	return bit + (member->bit_count ?: member->size * 8);
}

uint32_t stated_alignment(const struct data_type *type)
{
	for (uint32_t i = 0; i < type->member_count; i++)
		if (type->members[i].alignment >= type->alignment)
			return 1;
	return type->alignment;
}

static void lay_out(const struct struct_usage *usage, struct arrangement *arrangement)
{
	const struct data_type *type = usage->type;
	uint64_t hot_bits = 0, cold_bits = 0;
	arrangement->alignment = stated_alignment(type);
	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct place_of_member *next = &arrangement->order[i];
		const struct data_member *member = &type->members[next->member];
		uint64_t alignment = MAX(member->alignment, next->starts_line ? usage->samples->line_size : 1);
		uint64_t *bits = i < arrangement->hot_count ? &hot_bits : &cold_bits,
			 *offset = &arrangement->offsets[next->member];
		*bits = place(member, *bits, alignment, offset);
		*offset += bits == &cold_bits ? COLD : 0;
		arrangement->alignment = MAX(arrangement->alignment, bits == &hot_bits ? alignment : 1);
	}
	if (arrangement->hot_count < type->member_count) {
		hot_bits = round_up(hot_bits, (uint64_t)POINTER * 8) + (uint64_t)POINTER * 8;
		arrangement->alignment = MAX(arrangement->alignment, POINTER);
	}
	arrangement->size = round_up(MAX(howmany(hot_bits, 8), 1), arrangement->alignment);
	judge(usage, arrangement);
}

static bool start_arrangement(const struct data_type *type, struct arena *arena, struct arrangement *arrangement)
{
	*arrangement = (struct arrangement){ arena_array(arena, struct place_of_member, type->member_count),
					     type->member_count, arena_array(arena, uint64_t, type->member_count),
					     type->size, type->alignment };
	for (uint32_t i = 0; arrangement->order && arrangement->offsets && i < type->member_count; i++) {
		arrangement->order[i].member = i;
		arrangement->offsets[i] = type->members[i].offset;
	}
	return arrangement->order && arrangement->offsets;
}

static bool collides(const struct struct_usage *usage, const struct rank *ranks, uint32_t member)
{
	vec_each(sharing, &usage->sharings) {
		uint32_t other = sharing->written == member ? sharing->wanted : sharing->written;
		if (!sharing->across_instances && (sharing->written == member || sharing->wanted == member) &&
		    other < member && ranks[other].group == ranks[member].group)
			return true;
	}
	return false;
}

/* C derives a struct from its first member, and casts between the two. */
static bool is_base(const struct data_type *type, const struct data_member *member)
{
	return member->is_base || starts_with(member->name, "_vptr") ||
	       (member == type->members && member->type->kind == TYPE_STRUCT && !member->type->is_library);
}

static void rank_members(const struct struct_usage *usage, struct rank *ranks)
{
	const struct data_type *type = usage->type;
	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];
		struct rank *rank = &ranks[i];
		uint64_t cost = 0;
		*rank = (struct rank){ i, .use = UINT32_MAX, .alignment = member->alignment };
		vec_each(use, &usage->uses) {
			if (!use_touches(use, i))
				continue;
			rank->use = MIN(rank->use, (uint32_t)(use - usage->uses.items));
			cost += use->cost;
		}
		rank->is_hot = cost && (double)cost * 100 >= (double)usage->cost * HOT_PERCENT;
		rank->stage = is_base(type, member)					   ? STAGE_BASE
			      : i + 1 == type->member_count && is_open_ended(member->type) ? STAGE_FLEXIBLE
			      : !rank->is_hot						   ? STAGE_COLD
			      : member->size > usage->samples->line_size		   ? STAGE_LARGE
											   : STAGE_HOT;
		while (collides(usage, ranks, i))
			rank->group++;
	}
}

/* A member that is in nobody's way stays with those that it is used with. */
static void join_groups(const struct struct_usage *usage, struct rank *ranks)
{
	vec_each(sharing, &usage->sharings) {
		const struct rank *ends[] = { &ranks[sharing->written], &ranks[sharing->wanted] };
		for (struct rank *rank = ranks; rank < ranks + usage->type->member_count; rank++) {
			bool is_free = true;
			vec_each(other, &usage->sharings)
				is_free &= other->written != rank->member && other->wanted != rank->member;
			for (size_t i = 0; is_free && i < COUNT_OF(ends); i++)
				if (ends[i]->use == rank->use && ends[i]->use != ends[!i]->use)
					rank->group = ends[i]->group;
		}
	}
}

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;
	int order = COMPARE(a->stage, b->stage) ?: COMPARE(a->group, b->group);
	if (!order && a->stage != STAGE_BASE)
		order = (a->stage == STAGE_COLD ? 0 : COMPARE(a->use, b->use)) ?: COMPARE(b->alignment, a->alignment);
	return order ?: COMPARE(a->member, b->member);
}

/* Moves a later member into each hole that it fits: a hot one if there is one, as they come first. */
static void fill_holes(const struct data_type *type, struct rank *ranks, uint32_t count)
{
	uint64_t bit = 0, offset;
	for (uint32_t i = 0; i < count; i++) {
		const struct data_member *next = &type->members[ranks[i].member];
		uint64_t limit = next->bit_count ? bit : round_up(bit, (uint64_t)next->alignment * 8);
		for (uint32_t j = i + 1; j < count && limit > bit && ranks[i].stage != STAGE_BASE; j++) {
			const struct data_member *small = &type->members[ranks[j].member];
			if (ranks[j].stage == STAGE_FLEXIBLE ||
			    (ranks[j].is_hot && ranks[j].group != ranks[i - 1].group) ||
			    place(small, bit, small->alignment, &offset) > limit)
				continue;
			struct rank moved = ranks[j];
			moved.group = ranks[i - 1].group;
			memmove(&ranks[i + 1], &ranks[i], (j - i) * sizeof *ranks);
			ranks[i] = moved;
			break;
		}
		next = &type->members[ranks[i].member];
		bit = place(next, bit, next->alignment, &offset);
	}
}

static bool arrange(const struct struct_usage *usage, bool splits, struct arena *arena, struct arrangement *arrangement)
{
	const struct data_type *type = usage->type;
	struct rank *ranks = arena_array(arena, struct rank, type->member_count);
	if (!ranks || !start_arrangement(type, arena, arrangement))
		return false;
	rank_members(usage, ranks);
	join_groups(usage, ranks);
	qsort(ranks, type->member_count, sizeof *ranks, compare_ranks);
	while (splits && arrangement->hot_count > 1 && ranks[arrangement->hot_count - 1].stage == STAGE_COLD)
		arrangement->hot_count--;
	fill_holes(type, ranks, arrangement->hot_count);
	for (uint32_t i = 0; i < type->member_count; i++) {
		bool parts = i && ranks[i].is_hot && ranks[i].group != ranks[i - 1].group;
		arrangement->order[i] =
			(struct place_of_member){ ranks[i].member, parts || (!i && usage->sharings.count) };
	}
	lay_out(usage, arrangement);
	return true;
}

static bool gains(const struct arrangement *after, const struct arrangement *before)
{
	return after->lines * 100 <= before->lines * (100 - LEAST_GAIN_PERCENT);
}

bool propose_layout(const struct struct_usage *usage, struct arena *arena, struct proposal *proposal)
{
	const struct data_type *type = usage->type;
	struct arrangement split;
	if (!start_arrangement(type, arena, &proposal->now))
		return false;
	judge(usage, &proposal->now);
	proposal->best = proposal->now;
	proposal->remedy = REMEDY_FIXED;
	if (type->kind == TYPE_UNION || type->is_packed)
		return true;
	if (!arrange(usage, false, arena, &proposal->best) || !arrange(usage, true, arena, &split))
		return false;
	proposal->remedy = usage->sharings.count		    ? REMEDY_SEPARATE
			   : gains(&proposal->best, &proposal->now) ? REMEDY_REORDER
								    : REMEDY_NONE;
	if (proposal->remedy != REMEDY_SEPARATE && gains(&split, &proposal->best) && gains(&split, &proposal->now)) {
		proposal->remedy = REMEDY_SPLIT;
		proposal->best = split;
	}
	return true;
}
