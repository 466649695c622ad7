#include "export/html/structs.h"

#include "analysis/structs/rows.h"
#include "file/features.h"

enum { MOST_STRUCTS = 40, MOST_TOUCHED = 64 };

/* Only the used part of `fields` is kept. */
struct touched_fields {
	uint32_t number; /* of the struct */
	uint8_t reads, writes;
	uint16_t has_skid;
	uint32_t count;
	uint32_t fields[MOST_TOUCHED];
};

/* The types of one recording's spots. All events are one column, whose periods are the heats. */
struct typed_spots {
	struct notes unshown; /* nobody asked for types, so a binary without DWARF is worth no warning */
	struct type_finder *finder;
	struct hits hits;
	const struct data_access **accesses;
	struct type_profile profile;
};

static void typed_spots_free(struct typed_spots *typed)
{
	type_profile_free(&typed->profile);
	free(typed->accesses);
	hits_free(&typed->hits);
	type_finder_free(typed->finder);
	notes_free(&typed->unshown);
}

static bool find_types(struct typed_spots *typed, const struct spots *spots, const struct page_input *input)
{
	enum { MOST_DEBUG_BYTES = 64000000, PERIOD_OF_ALL = 1000000000 };
	const struct recording *recording = input->recording;
	struct event_columns column = { (const struct event *const *)recording->events.list.items, 1 };
	vec_each(spot, &spots->list) {
		struct hit_count hit = {
			spot->frame, *column.events, spot->has_skid, { 1, (uint64_t)(spot->heat * PERIOD_OF_ALL) }
		};
		if (spot->sampled && spot->frame->symbol && !vec_append(&typed->hits.list, hit))
			return false;
	}
	if (!(typed->finder = type_finder_new(&typed->unshown)))
		return false;
	if (!input->options->all_types)
		type_finder_limit(typed->finder, MOST_DEBUG_BYTES, recording->notes,
				  "give --all-types to wait for them");
	typed->accesses = find_accesses(&typed->hits, typed->finder, input->jobs);
	return typed->accesses && type_profile_build(&typed->profile, &typed->hits, typed->accesses, column);
}

static bool copy_struct(struct page_structs *structs, const struct sampled_type *sampled,
			const struct page_input *input, struct page_struct *copy)
{
	size_t count = sampled->fields.count;
	struct data_type *types = arena_array(&structs->arena, struct data_type, count);
	struct event_total *counts = arena_array(&structs->arena, struct event_total, count);
	*copy = (struct page_struct){
		page_keep(input->texts, sampled->object->short_name), recorded_cache_line_size(input->recording),
		arena_copy(&structs->arena, sampled->fields.items, count * sizeof *copy->fields)
	};
	if (!types || !counts || !copy->fields)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct type_field *field = &copy->fields[i];
		types[i] = (struct data_type){ page_keep(input->texts, field->type->name),
					       .is_library = field->type->is_library };
		field->name = page_keep(input->texts, field->name);
		field->type = &types[i];
		field->counts = &counts[i];
	}
	return true;
}

static bool has_same_layout(const struct page_struct *kept, const struct sampled_type *sampled,
			    struct page_texts *texts)
{
	const struct type_field *a = kept->fields, *b = sampled->fields.items;
	bool same = a->size == b->size && a->part_count == b->part_count &&
		    a->type->name == page_keep(texts, b->type->name) &&
		    kept->binary == page_keep(texts, sampled->object->short_name);
	for (size_t i = 1; same && i <= a->part_count; i++)
		same = a[i].offset == b[i].offset && a[i].name == page_keep(texts, b[i].name);
	return same;
}

/* For each object and type, `numbers` gets its struct plus one, and above that its place in the profile. */
static bool keep_structs(struct page_structs *structs, const struct type_profile *profile, struct table *numbers,
			 const struct page_input *input)
{
	vec_each(sampled, &profile->types) {
		const struct type_field *whole = sampled->fields.items;
		size_t number = 0;
		if (!whole->part_count)
			continue;
		while (number < structs->list.count &&
		       !has_same_layout(&structs->list.items[number], sampled, input->texts))
			number++;
		structs->cut |= number == MOST_STRUCTS;
		if (number == MOST_STRUCTS)
			continue;
		if (number == structs->list.count && !(vec_extend_to(&structs->list, number + 1) &&
						       copy_struct(structs, sampled, input, &vec_last(&structs->list))))
			return false;
		for (size_t i = 0; i <= whole->part_count; i++)
			structs->list.items[number].fields[i].counts->samples += whole[i].counts->samples;
		union table_value *place = table_put(numbers, sampled->object->id, (uintptr_t)whole->type);
		if (!place)
			return false;
		place->number = (uint64_t)(sampled - profile->types.items) << 32 | (number + 1);
	}
	return true;
}

struct touch_draft {
	const struct type_field *whole;
	struct touched_fields touch;
};

static void add_field(void *context, struct type_field *field)
{
	struct touch_draft *draft = context;
	if (draft->touch.count < MOST_TOUCHED)
		draft->touch.fields[draft->touch.count++] = (uint32_t)(field - draft->whole);
}

static uint32_t touch_of(struct page_structs *structs, const struct sampled_type *sampled, uint32_t number,
			 const struct data_access *access, bool has_skid)
{
	struct touch_draft draft = { sampled->fields.items, { number, access->reads, access->writes, has_skid } };
	each_touched_field(sampled, access, add_field, &draft);
	return intern(&structs->touches, &draft.touch,
		      offsetof(struct touched_fields, fields) + draft.touch.count * sizeof *draft.touch.fields);
}

bool page_structs_add(struct page_structs *structs, struct spots *spots, const struct page_input *input)
{
	AUTO(typed_spots_free) struct typed_spots typed = { NOTES_EMPTY };
	AUTO(table_free) struct table numbers = { 0 };
	bool skid = false;
	if (!find_types(&typed, spots, input) || !keep_structs(structs, &typed.profile, &numbers, input))
		return false;
	vec_each(hit, &typed.hits.list) {
		const struct data_access *access = typed.accesses[hit - typed.hits.list.items];
		uint64_t place = table_get(&numbers, hit->frame->object->id, (uintptr_t)access->type).number;
		if (!place)
			continue;
		uint32_t touch = touch_of(structs, &typed.profile.types.items[place >> 32], (uint32_t)place - 1, access,
					  hit->has_skid);
		if (touch == INTERN_FAILED)
			return false;
		spot_of(spots, hit->frame, hit->has_skid)->touch = (int32_t)touch;
		skid |= hit->has_skid;
	}
	if (skid)
		notes_add(input->recording->notes, NOTE_WARNING, "%s", skid_note);
	return true;
}

static void write_row(struct json *json, const struct layout_row *row, const struct type_field *whole)
{
	static const char *const kinds[] = { [ROW_FIELD] = "member",
					     [ROW_HOLE] = "hole",
					     [ROW_PADDING] = "padding",
					     [ROW_CACHE_LINE] = "line",
					     [ROW_HIDDEN] = "hidden" };
	json_open_object(json, NULL);
	json_text(json, "kind", kinds[row->kind]);
	json_unsigned(json, "depth", row->depth);
	json_unsigned(json, "offset", row->offset);
	json_unsigned(json, "size", row->size);
	json_signed(json, "field", row->field ? row->field - whole : NO_NUMBER);
	json_text(json, "name", row->field ? row->field->name : "");
	json_name(json, "type", row->field ? row->field->type->name : "");
	json_unsigned(json, "bits", row->field ? row->field->bit_count : 0);
	json_close_object(json);
}

static bool write_struct(struct json *json, const struct page_struct *kept)
{
	AUTO_VEC layout_rows rows = { 0 };
	if (!list_layout_rows(kept->fields, kept->line_size, &rows))
		return false;
	json_open_object(json, NULL);
	json_name(json, "name", kept->fields->type->name);
	json_text(json, "binary", kept->binary);
	json_unsigned(json, "size", kept->fields->size);
	json_unsigned(json, "lineSize", kept->line_size);
	JSON_COLUMN(json, "rows", rows.count, write_row(json, &rows.items[i], kept->fields));
	json_close_object(json);
	return true;
}

static void write_touch(struct json *json, const struct touched_fields *touch)
{
	json_open_object(json, NULL);
	json_unsigned(json, "struct", touch->number);
	json_unsigned(json, "reads", touch->reads);
	json_unsigned(json, "writes", touch->writes);
	json_bool(json, "skid", touch->has_skid);
	JSON_COLUMN(json, "fields", touch->count, json_unsigned(json, NULL, touch->fields[i]));
	json_close_object(json);
}

bool page_structs_write(struct json *json, const struct page_structs *structs)
{
	bool written = true;
	JSON_COLUMN(json, "structs", structs->list.count, written &= write_struct(json, &structs->list.items[i]));
	json_bool(json, "moreStructs", structs->cut);
	JSON_COLUMN(json, "touches", structs->touches.entries.count,
		    write_touch(json, (const void *)structs->touches.entries.items[i].data));
	return written;
}

void page_structs_free(struct page_structs *structs)
{
	vec_free(&structs->list);
	interner_free(&structs->touches);
	arena_free(&structs->arena);
}
