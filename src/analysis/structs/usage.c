#include "analysis/structs/usage.h"

uint32_t touched_member(const struct data_access *access)
{
	const struct data_type *type = access->type;
	size_t length = strcspn(access->member, ".:");
	uint32_t found = 0;
	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];
		if (length && strlen(member->name) == length && starts_with(access->member, member->name))
			return i;
		if (member->offset <= access->offset && member->offset >= type->members[found].offset)
			found = i;
	}
	return found;
}

static int compare_touches(const void *left, const void *right)
{
	const struct touch *a = left, *b = right;
	return COMPARE(a->member, b->member) ?: COMPARE(a->within, b->within);
}

static void join_touches(struct touch *sum, const struct touch *part)
{
	sum->width = MAX(sum->width, part->width);
}

typedef VEC(struct touch) touches;

/* A vector or a pair reaches into the members that follow. */
static bool add_touches(touches *list, const struct data_access *access)
{
	const struct data_type *type = access->type;
	uint32_t first = touched_member(access);
	for (uint32_t i = first; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];
		uint64_t start = MAX(access->offset, member->offset), end = access->offset + access->width;
		if (i > first && (start >= end || member->bit_count || member->offset < access->offset))
			break;
		uint64_t width = member->size ? MIN(MAX(end, start + 1) - start, member->size) : access->width;
		if (!vec_append(list, (struct touch){ i, (uint32_t)width, start - member->offset }))
			return false;
	}
	return true;
}

struct use *use_of(struct struct_usage *usage, const struct data_access *access)
{
	AUTO_VEC touches list = { 0 };
	const struct data_access *sibling = access;
	bool walks = false;
	do {
		if (table_get(&usage->samples->sampled_blocks, usage->sampled->object->id, sibling->block).number) {
			walks |= sibling->walks;
			if (!add_touches(&list, sibling))
				return NULL;
		}
	} while ((sibling = sibling->sibling) != access);
	vec_sort_and_join(&list, compare_touches, join_touches);
	if (!vec_append(&list, (struct touch){ .within = walks }))
		return NULL;
	uint32_t id = intern(&usage->use_keys, list.items, list.count * sizeof *list.items);
	if (id == INTERN_FAILED)
		return NULL;
	struct use use = { (const struct touch *)usage->use_keys.entries.items[id].data, (uint32_t)list.count - 1,
			   walks };
	return id < usage->uses.count || vec_append(&usage->uses, use) ? &usage->uses.items[id] : NULL;
}

bool use_touches(const struct use *use, uint32_t member)
{
	for (uint32_t i = 0; i < use->count; i++)
		if (use->touches[i].member == member)
			return true;
	return false;
}

static int compare_uses(const void *left, const void *right)
{
	const struct use *a = left, *b = right;
	int order = COMPARE(b->cost, a->cost) ?: COMPARE(a->count, b->count) ?: COMPARE(a->walks, b->walks);
	for (uint32_t i = 0; !order && i < a->count; i++)
		order = compare_touches(&a->touches[i], &b->touches[i]);
	return order;
}

bool struct_usage_find(struct struct_usage *usage, const struct struct_samples *samples,
		       const struct sampled_type *sampled)
{
	*usage = (struct struct_usage){ samples, sampled, sampled->fields.items->type };
	vec_each(hit, &samples->hits.list) {
		const struct data_access *access = samples->accesses[hit - samples->hits.list.items];
		if (access->type != usage->type || hit->event != samples->columns.events[0])
			continue;
		struct use *use = use_of(usage, access);
		if (!use)
			return false;
		use->cost += hit->total.period;
		usage->cost += hit->total.period;
	}
	if (!find_false_sharing(usage))
		return false;
	vec_sort(&usage->uses, compare_uses);
	return true;
}

void struct_usage_free(struct struct_usage *usage)
{
	vec_free(&usage->uses);
	interner_free(&usage->use_keys);
	vec_free(&usage->sharings);
}
