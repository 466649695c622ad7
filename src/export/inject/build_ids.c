/* Puts the build ids of a recording's binaries in its header, and in its map records if that is wanted. */
#include <ctype.h>

#include "export/inject/stage.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/store.h"

struct path_entry {
	struct build_id_record record; /* it has a mode if it is to be added to the header */
	bool given;		       /* by the user */
	bool ambiguous; /* files with different ids had this path in turn, and the header has room for one */
};

struct identifier {
	struct stage *stage;
	struct object_store *objects;
	bool all_wanted;
	VEC(bool) sampled; /* by object */

	struct interner paths;
	VEC(struct path_entry) entries; /* by path */
};

static void identifier_free(struct identifier *identifier)
{
	vec_free(&identifier->sampled);
	interner_free(&identifier->paths);
	vec_free(&identifier->entries);
}

static struct path_entry *entry_for(struct identifier *identifier, const char *path)
{
	uint32_t id = intern(&identifier->paths, path, strlen(path));
	if (id == INTERN_FAILED || !vec_extend_to(&identifier->entries, (size_t)id + 1))
		return NULL;
	identifier->entries.items[id].record.path = (const char *)identifier->paths.entries.items[id].data;
	return &identifier->entries.items[id];
}

/* `line` is "ID PATH". `buildid-list` prints a path alone where it has no id. */
static enum sift_status take_known_id(struct identifier *identifier, const char *line, struct sift_error *err)
{
	if (*line == '/' || *line == '[')
		return SIFT_OK;
	struct build_id id = { 0 };
	const char *rest = line;
	for (; id.size < BUILD_ID_MAX_SIZE && isxdigit((uint8_t)rest[0]) && isxdigit((uint8_t)rest[1]); rest += 2)
		id.bytes[id.size++] = (uint8_t)strtoul((char[]){ rest[0], rest[1], '\0' }, NULL, 16);
	const char *path = rest + strspn(rest, " \t");
	if (!id.size || path == rest || !*path)
		return fail(err, SIFT_INVALID, "--known-build-ids: \"%s\" is not a build id in hex and a path", line);
	struct path_entry *entry = entry_for(identifier, path);
	TRY_ALLOC(entry, err);
	entry->record.id = id;
	entry->given = true;
	return SIFT_OK;
}

static enum sift_status take_listed_ids(struct identifier *identifier, const char *path, struct sift_error *err)
{
	AUTO_BLOB struct blob text = read_file_or_pipe(path);
	if (!text.data)
		return fail(err, SIFT_IO, "%s: cannot open: %m", path);
	struct line_reader lines = lines_of(text);
	for (const char *line; (line = next_line(&lines));)
		TRY(take_known_id(identifier, line, err));
	return SIFT_OK;
}

static enum sift_status take_known_ids(struct identifier *identifier, const char *list, struct sift_error *err)
{
	static const char file_prefix[] = "file://";
	char *rest = arena_string(&identifier->stage->recording->arena, list);
	TRY_ALLOC(rest, err);
	for (const char *item; (item = strsep(&rest, ","));)
		TRY(starts_with(item, file_prefix) ? take_listed_ids(identifier, item + strlen(file_prefix), err)
						   : take_known_id(identifier, item + strspn(item, " "), err));
	return SIFT_OK;
}

static enum sift_status resolve_addresses(void *state, const struct visit *visit, struct out *text,
					  struct sift_error *err)
{
	struct stack stack;
	(void)state, (void)text;
	for (uint32_t i = 0; i < visit->sample.branches.count; i++) {
		struct branch branch = branch_at(&visit->sample.branches, i);
		TRY_ALLOC(visit_frame_any_mode(visit, branch.from) && visit_frame_any_mode(visit, branch.to), err);
	}
	return visit_stack_without_inlines(visit, &stack, err);
}

static enum sift_status find_sampled_objects(struct identifier *identifier, struct sift_error *err)
{
	struct stage *stage = identifier->stage;
	bool all = stage->options->build_ids == ALL_BINARIES;
	TRY(stage_start_session(stage, err));
	TRY(stage_survey(stage, &(struct consumer){ .sample = all ? NULL : resolve_addresses, .without_symbols = true },
			 err));
	identifier->objects = session_objects(stage->session);
	/* A trace may have run through any binary. */
	identifier->all_wanted = all || session_tally(stage->session)->by_type[RECORD_AUXTRACE];
	for (uint32_t id = 0; id < session_frame_count(stage->session); id++) {
		const struct object *object = session_frame(stage->session, id)->object;
		if (!object)
			continue;
		TRY_ALLOC(vec_extend_to(&identifier->sampled, (size_t)object->id + 1), err);
		identifier->sampled.items[object->id] = true;
	}
	return SIFT_OK;
}

static bool is_wanted(const struct identifier *identifier, const struct object *object)
{
	return identifier->all_wanted ||
	       (object->id < identifier->sampled.count && identifier->sampled.items[object->id]);
}

static const char *listed_path(const struct object *object)
{
	return object->kind == OBJECT_KERNEL ? object->path : object->contents->file_path;
}

/* A file that has changed since the recording, or is another host's, gives none. */
static struct build_id build_id_of(const struct identifier *identifier, struct object *object)
{
	const char *path = listed_path(object);
	uint32_t listed = interner_find(&identifier->paths, path, strlen(path));
	if (listed != INTERN_FAILED && identifier->entries.items[listed].given)
		return identifier->entries.items[listed].record.id;
	if (object->kind != OBJECT_FILE && object->kind != OBJECT_VDSO && !is_kernel_code(object))
		return (struct build_id){ 0 };
	struct build_id id = known_build_id(object);
	if (id.size || !is_kernel_code(object) || !is_host_kernel(identifier->objects))
		return id;
	return object->kind == OBJECT_KERNEL ? running_kernel_build_id("")
					     : running_module_build_id("", object->short_name);
}

static enum sift_status list_object(struct identifier *identifier, struct object *object, struct sift_error *err)
{
	struct build_id id = build_id_of(identifier, object);
	if (!id.size && object->kind == OBJECT_FILE && !object_runtime_image(object) && object->path[0] == '/' &&
	    !object->may_be_generated && !identifier->all_wanted)
		notes_count(object_notes(object), NOTE_WARNING,
			    "%s is missing or is not the file that ran, so it gets no build id; see --symfs and "
			    "--known-build-ids",
			    object->path);
	struct path_entry *entry = entry_for(identifier, listed_path(object));
	TRY_ALLOC(entry, err);
	entry->ambiguous |= entry->record.mode && !build_id_equal(&entry->record.id, &id);
	entry->record = (struct build_id_record){ -1, is_kernel_code(object) ? MODE_KERNEL : MODE_USER, id,
						  entry->record.path };
	return SIFT_OK;
}

/* What the header had stays, unless the user knows better. */
static enum sift_status list_in_header(struct identifier *identifier, struct sift_error *err)
{
	struct recording *recording = identifier->stage->recording;
	struct object *object;
	for (uint32_t id = 0; (object = object_with_id(identifier->objects, id)); id++)
		if (is_wanted(identifier, object))
			TRY(list_object(identifier, object, err));
	vec_each(listed, &recording->build_ids) {
		struct path_entry *entry = entry_for(identifier, listed->path);
		TRY_ALLOC(entry, err);
		if (entry->given)
			listed->id = entry->record.id;
		entry->record.mode = MODE_UNKNOWN;
	}
	TRY(stage_make_writer(identifier->stage, err));
	vec_each(entry, &identifier->entries)
		if (entry->record.mode && entry->record.id.size && !entry->ambiguous)
			pack_build_id(writer_feature(identifier->stage->writer, FEATURE_BUILD_ID), &entry->record);
	return SIFT_OK;
}

/* Frames name neither the maps that JIT code lies in nor those of data. */
static bool is_needed(const struct identifier *identifier, const struct map *map)
{
	bool has_data = events_sample_types(&identifier->stage->recording->events) & SAMPLE_ADDR;
	return is_wanted(identifier, map->object) || map->jit || map->object->kind == OBJECT_JITDUMP ||
	       map->object->kind == OBJECT_KERNEL || has_data;
}

static enum sift_status identify_map(void *context, const struct record *record, struct packer *records,
				     struct sift_error *err)
{
	const struct identifier *identifier = context;
	struct mmap_record mmap = { 0 };
	struct map map = { 0 };
	struct trailer trailer;
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) && parse_mmap(record, &mmap) &&
	    trailer_like(identifier->stage->recording, record, &trailer))
		TRY(object_store_map(identifier->objects, &mmap, record_mode(record), &map, err));
	if (map.object && !is_needed(identifier, &map))
		return SIFT_OK;
	mmap.build_id = map.object ? build_id_of(identifier, map.object) : (struct build_id){ 0 };
	if (mmap.build_id.size)
		pack_mmap(records, &mmap, record->misc, &trailer);
	else
		pack_bytes(records, record_bytes(record));
	return SIFT_OK;
}

enum sift_status add_build_ids(struct stage *stage, struct sift_error *err)
{
	AUTO(identifier_free) struct identifier identifier = { stage };
	if (stage->options->known_build_ids)
		TRY(take_known_ids(&identifier, stage->options->known_build_ids, err));
	TRY(find_sampled_objects(&identifier, err));
	TRY(list_in_header(&identifier, err));
	return stage_copy_records(stage, stage->options->build_ids_in_maps ? identify_map : NULL, &identifier, err);
}
