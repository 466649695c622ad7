#include "analysis/annotate/type_profile.h"

#include "base/parallel.h"
#include "base/table.h"
#include "symbols/names/brief.h"
#include "symbols/names/candidates.h"

/* Damaged DWARF may nest a type in itself. */
enum { MAX_DEPTH = 64, MAX_FIELDS = 1 << 16 };
enum { HITS_PER_TASK = 64 };

struct access_search {
	const struct hits *hits;
	struct type_finder *finder;
	const struct data_access **accesses;
};

static bool find_some_accesses(void *context, size_t task, uint32_t worker)
{
	(void)worker;
	const struct access_search *search = context;
	for (size_t i = task * HITS_PER_TASK; i < MIN((task + 1) * HITS_PER_TASK, search->hits->list.count); i++) {
		const struct hit_count *hit = &search->hits->list.items[i];
		search->accesses[i] = type_finder_sampled_access(search->finder, hit->frame->object,
								 hit->frame->address, hit->has_skid);
		if (!search->accesses[i])
			return false;
	}
	return true;
}

const struct data_access **find_accesses(const struct hits *hits, struct type_finder *finder, uint32_t jobs)
{
	AUTO_FREE const struct data_access **accesses =
		calloc(hits->list.count + 1, sizeof(const struct data_access *));
	struct access_search search = { hits, finder, accesses };
	if (!accesses || !parallel_for(jobs, howmany(hits->list.count, HITS_PER_TASK), find_some_accesses, &search))
		return NULL;
	return TAKE(accesses);
}

/* The element of an array that ends its struct and has any length; else the field's own type. */
static const struct data_type *opened_type(const struct type_field *field)
{
	return field->type->kind == TYPE_ARRAY && is_open_ended(field->type) ? field->type->element : field->type;
}

static bool add_field(struct type_profile *profile, struct sampled_type *sampled, struct type_field field)
{
	const struct data_type *type = opened_type(&field);
	size_t place = sampled->fields.count;
	field.counts = arena_array(&profile->arena, struct event_total, profile->columns.count);
	if (!field.counts || !vec_append(&sampled->fields, field))
		return false;
	for (uint32_t i = 0; i < type->member_count && field.depth < MAX_DEPTH && sampled->fields.count < MAX_FIELDS;
	     i++) {
		const struct data_member *member = &type->members[i];
		if (!add_field(profile, sampled,
			       (struct type_field){ member->type, member->name, field.offset + member->offset,
						    member->size, member->bit_count, field.depth + 1 }))
			return false;
	}
	sampled->fields.items[place].part_count = (uint32_t)(sampled->fields.count - place - 1);
	return true;
}

static bool covers(const struct type_field *field, uint64_t offset)
{
	bool flexible = is_open_ended(field->type);
	return offset >= field->offset && (flexible || offset - field->offset < field->size);
}

/* Whether a path such as "box.max.x" starts with this member, or with a member of it if it has no name. */
static bool starts_path(const struct type_field *field, uint64_t offset, const char *path)
{
	size_t length = strlen(field->name);
	if (!covers(field, offset))
		return false;
	if (length)
		return strncmp(path, field->name, length) == 0 && strchr(".:[", path[length]);
	each_member(member, field)
		if (starts_path(member, offset, path))
			return true;
	return false;
}

struct field_walk {
	field_visitor *visit;
	void *context;
};

/* Of members that share bytes only the one that the access names counts; all do if it names none. */
static void walk_fields(struct type_field *field, uint64_t offset, const char *path, const struct field_walk *walk)
{
	walk->visit(walk->context, field);
	if (opened_type(field) != field->type && opened_type(field)->size)
		offset = field->offset + (offset - field->offset) % opened_type(field)->size;
	each_member(member, field)
		if (starts_path(member, offset, path)) {
			const char *rest = path + strlen(member->name);
			walk_fields(member, offset, rest + (*rest == '.'), walk);
			return;
		}
	each_member(member, field)
		if (covers(member, offset) && (member->size > offset - member->offset ||
					       member + member->part_count == field + field->part_count))
			walk_fields(member, offset, "", walk);
}

void each_touched_field(const struct sampled_type *sampled, const struct data_access *access, field_visitor *visit,
			void *context)
{
	walk_fields(sampled->fields.items, access->offset, access->member, &(struct field_walk){ visit, context });
}

struct counted_access {
	const struct data_access *access;
	uint32_t column;
	struct event_total total;
};

static void count_access(void *context, struct type_field *field)
{
	const struct counted_access *counted = context;
	event_total_add(&field->counts[counted->column], counted->total);
	field->reads += counted->access->reads ? counted->total.samples : 0;
	field->writes += counted->access->writes ? counted->total.samples : 0;
}

static bool add_alias(struct sampled_type *sampled, const char *alias)
{
	vec_each(known, &sampled->aliases)
		if (same_text(*known, alias))
			return true;
	return vec_append(&sampled->aliases, alias);
}

static struct sampled_type *find_type(struct type_profile *profile, struct table *places, const struct object *object,
				      const struct data_type *type)
{
	union table_value *place = table_put(places, (uintptr_t)object, (uintptr_t)type);
	if (place && !place->number) {
		if (!vec_append(&profile->types, (struct sampled_type){ object }) ||
		    !add_field(profile, &vec_last(&profile->types), (struct type_field){ type, "", 0, type->size }))
			return NULL;
		place->number = profile->types.count;
	}
	return place ? &profile->types.items[place->number - 1] : NULL;
}

static int compare_types(const void *left, const void *right, void *column_count)
{
	const struct sampled_type *a = left, *b = right;
	const struct type_field *first = a->fields.items, *second = b->fields.items;
	int order = compare_heat(first->counts, second->counts, *(uint32_t *)column_count);
	order = order ?: strcmp(first->type->name, second->type->name);
	return order ?: COMPARE(a->object->id, b->object->id) ?: COMPARE(first->size, second->size);
}

bool type_profile_build(struct type_profile *profile, const struct hits *hits,
			const struct data_access *const *accesses, struct event_columns columns)
{
	AUTO(table_free) struct table places = { 0 };
	profile->columns = columns;
	vec_each(hit, &hits->list) {
		const struct data_access *access = accesses[hit - hits->list.items];
		uint32_t column = column_of_event(columns, hit->event);
		if (!access->type || column == columns.count)
			continue;
		struct sampled_type *sampled = find_type(profile, &places, hit->frame->object, access->type);
		if (!sampled || (access->alias && !add_alias(sampled, access->alias)))
			return false;
		each_touched_field(sampled, access, count_access,
				   &(struct counted_access){ access, column, hit->total });
	}
	if (profile->types.count > 1)
		qsort_r(profile->types.items, profile->types.count, sizeof *profile->types.items, compare_types,
			&columns.count);
	return true;
}

/* "shape" also names "struct shape", and so do a typedef of it and "geometry::shape". */
static enum name_match match_type(const struct sampled_type *type, const char *typed)
{
	const char *name = type->fields.items->type->name, *bare = without_keyword(name);
	enum name_match match = MAX(match_name(bare, without_keyword(typed)), match_name(name, typed));
	if (match == NAME_ENDS_SO && !strstr(name, "::"))
		match = NAME_DIFFERS;
	vec_each(alias, &type->aliases)
		match = same_text(*alias, typed) ? NAME_EQUAL : match;
	if (!match && strstr(typed, "::") && !strstr(bare, "::"))
		match = MIN(match_name(bare, last_part(typed)), NAME_ENDS_SO);
	return match;
}

static void sampled_type_free(struct sampled_type *type)
{
	vec_free(&type->fields);
	vec_free(&type->aliases);
}

void type_profile_keep(struct type_profile *profile, struct nearest *nearest, struct notes *notes)
{
	AUTO(candidates_free) struct candidates candidates = { 0 };
	enum name_match best = NAME_ENDS_SO;
	size_t kept = 0;
	vec_each(type, &profile->types)
		best = MAX(best, match_type(type, nearest->typed));
	vec_each(type, &profile->types) {
		nearest_consider(nearest, without_keyword(type->fields.items->type->name));
		if (match_type(type, nearest->typed) < best) {
			sampled_type_free(type);
			continue;
		}
		candidates_add(&candidates, type->fields.items->type->name);
		profile->types.items[kept++] = *type;
	}
	profile->types.count = kept;
	candidates_note(&candidates, nearest->typed, notes);
}

void type_profile_free(struct type_profile *profile)
{
	vec_each(type, &profile->types)
		sampled_type_free(type);
	vec_free(&profile->types);
	arena_free(&profile->arena);
}
