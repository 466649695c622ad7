#include "export/html/structs.h"

#include "analysis/annotate/type_profile.h"
#include "analysis/memory/cache_lines.h"
#include "file/features.h"

enum { MOST_SHOWN = 20 };
/* A longer struct shows only the lines in which a sampled member starts. */
enum { FEW_LINES = 4 };

typedef VEC(uint64_t) line_list;

static bool add_members(struct heat_map *map, const struct type_field *field, uint32_t column, struct out *path,
			struct page_texts *texts)
{
	/* An empty base class takes no room. */
	if (field->type->kind == TYPE_STRUCT && !field->part_count && field->size <= 1)
		return true;
	size_t outer = path->size;
	out_text(path, outer && *field->name ? "." : "");
	out_text(path, field->name);
	bool added = field->part_count ||
		     vec_append(&map->members, (struct heat_member){ page_keep(texts, out_string(path)),
								     page_keep(texts, field->type->name), field->offset,
								     field->size, field->counts[column].samples });
	each_member(member, field)
		added = added && add_members(map, member, column, path, texts);
	path->size = outer;
	return added && !path->failure;
}

static bool has_same_layout(const struct heat_map *a, const struct heat_map *b)
{
	bool same = a->event == b->event && a->name == b->name && a->size == b->size &&
		    a->members.count == b->members.count;
	for (size_t i = 0; same && i < a->members.count; i++)
		same = a->members.items[i].name == b->members.items[i].name &&
		       a->members.items[i].offset == b->members.items[i].offset;
	return same;
}

static bool add_map(heat_maps *maps, const struct type_field *whole, uint32_t column, const struct page_input *input)
{
	AUTO(out_free) struct out path = { 0 };
	struct heat_map map = { input->events[column], recorded_cache_line_size(input->recording),
				page_keep(input->texts, whole->type->name), whole->size,
				whole->counts[column].samples };
	bool done = add_members(&map, whole, column, &path, input->texts);
	struct heat_map *same = NULL;
	vec_each(other, maps)
		same = same ?: has_same_layout(other, &map) ? other : NULL;
	if (same) {
		same->samples += map.samples;
		for (size_t i = 0; i < map.members.count; i++)
			same->members.items[i].samples += map.members.items[i].samples;
	} else if (done) {
		if (vec_append(maps, map))
			return true;
		done = false;
	}
	vec_free(&map.members);
	return done;
}

static int compare_maps(const void *left, const void *right)
{
	const struct heat_map *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: strcmp(a->name, b->name) ?: COMPARE(a->size, b->size);
}

bool heat_maps_add(heat_maps *maps, const struct hits *hits, const struct page_input *input)
{
	enum { MOST_DEBUG_BYTES = 64000000 };
	const struct recording *recording = input->recording;
	struct event_columns columns = { (const struct event *const *)recording->events.list.items,
					 (uint32_t)recording->events.list.count };
	/* Nobody asked for types, so a binary without DWARF is worth no warning. */
	AUTO(notes_free) struct notes unshown = NOTES_EMPTY;
	struct type_finder *finder = type_finder_new(&unshown);
	if (finder && !input->all_types)
		type_finder_limit(finder, MOST_DEBUG_BYTES, recording->notes, "give --all-types to wait for them");
	AUTO_FREE const struct data_access **accesses = finder ? find_accesses(hits, finder, input->jobs) : NULL;
	struct type_profile profile = { 0 };
	bool done = accesses && type_profile_build(&profile, hits, accesses, columns);
	vec_each(type, &profile.types) {
		const struct type_field *whole = type->fields.items;
		for (uint32_t column = 0; done && column < columns.count; column++)
			if (whole->part_count && whole->counts[column].samples)
				done = add_map(maps, whole, column, input);
	}
	for (size_t i = 0; done && i < hits->list.count; i++) {
		if (hits->list.items[i].has_skid && accesses[i]->type) {
			notes_add(recording->notes, NOTE_WARNING, "%s", skid_note);
			break;
		}
	}
	type_profile_free(&profile);
	type_finder_free(finder);
	vec_sort(maps, compare_maps);
	return done;
}

void heat_maps_free(heat_maps *maps)
{
	vec_each(map, maps)
		vec_free(&map->members);
	vec_free(maps);
}

static bool touches_any(const struct heat_map *map, const struct heat_member *member, const line_list *lines)
{
	uint64_t first = member->offset / map->line_size;
	uint64_t last = (member->offset + MAX(member->size, 1) - 1) / map->line_size;
	vec_each(line, lines)
		if (first <= *line && *line <= last)
			return true;
	return false;
}

static bool choose_lines(const struct heat_map *map, line_list *lines)
{
	uint64_t count = howmany(map->size, map->line_size);
	for (uint64_t line = 0; count <= FEW_LINES && line < count; line++)
		if (!vec_append(lines, line))
			return false;
	vec_each(member, &map->members)
		if (member->samples && !touches_any(map, &(struct heat_member){ .offset = member->offset }, lines) &&
		    !vec_append(lines, member->offset / map->line_size))
			return false;
	return true;
}

static bool write_map(struct json *json, const struct heat_map *map)
{
	AUTO_VEC line_list lines = { 0 };
	if (!choose_lines(map, &lines))
		return false;
	json_open_object(json, NULL);
	json_name(json, "name", map->name);
	json_unsigned(json, "size", map->size);
	json_unsigned(json, "samples", map->samples);
	json_unsigned(json, "lineSize", map->line_size);
	json_open_array(json, "lines");
	vec_each(line, &lines)
		json_unsigned(json, NULL, *line);
	json_close_array(json);
	json_open_array(json, "members");
	vec_each(member, &map->members) {
		if (!touches_any(map, member, &lines))
			continue;
		json_open_object(json, NULL);
		json_text(json, "name", member->name);
		json_name(json, "type", member->type);
		json_unsigned(json, "offset", member->offset);
		json_unsigned(json, "size", member->size);
		json_unsigned(json, "samples", member->samples);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
	return true;
}

bool heat_maps_write(struct json *json, const heat_maps *maps, uint32_t event)
{
	size_t count = 0;
	json_open_object(json, "structs");
	json_open_array(json, "hottest");
	vec_each(map, maps)
		if (map->event == event && count++ < MOST_SHOWN && !write_map(json, map))
			return false;
	json_close_array(json);
	json_unsigned(json, "count", count);
	json_close_object(json);
	return true;
}
