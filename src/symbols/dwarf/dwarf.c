/* An object's debug sections, read in stages as they are needed, and libdw handles on them. */
#include "symbols/dwarf/dwarf.h"

#include "base/numbers.h"
#include "symbols/store.h"

struct dwarf_sections {
	struct debug_file main, shared; /* dwz moves what several binaries have in common to a shared file */
};

/* DWARF 5's link has a checksum in place of a build id, and the shared file repeats it. */
static const char *supplement_link(struct image *image, struct build_id *checksum)
{
	struct cursor in = image_cursor(image, image_section_bytes(image, image_find_section(image, ".debug_sup")));
	cursor_skip(&in, 3);
	const char *path = cursor_cstring(&in);
	*checksum = build_id_from(cursor_bytes(&in, cursor_uleb128(&in)));
	return path;
}

/* The path of the file that dwz made, or NULL. */
static const char *shared_file_link(struct image *debug, struct build_id *id)
{
	struct cursor in =
		image_cursor(debug, image_section_bytes(debug, image_find_section(debug, ".gnu_debugaltlink")));
	const char *path = cursor_cstring(&in);
	*id = build_id_from(cursor_bytes(&in, cursor_left(&in)));
	path = *path ? path : supplement_link(debug, &(struct build_id){ 0 });
	return *path ? path : NULL;
}

static struct image *if_supplement_of(struct image *debug, struct image *shared)
{
	struct build_id wanted, found = { 0 };
	supplement_link(debug, &wanted);
	if (shared && wanted.size)
		supplement_link(shared, &found);
	if (!build_id_equal(&wanted, &found))
		image_close(TAKE(shared));
	return shared;
}

struct build_id shared_file_key(struct image *shared)
{
	struct build_id key = shared->build_id;
	if (!key.size)
		supplement_link(shared, &key);
	return key;
}

struct image *open_shared_file(const struct object *object, struct image *debug)
{
	struct object_store *store = object->contents->store;
	struct build_id id;
	const char *path = shared_file_link(debug, &id);
	if (!path)
		return NULL;
	/* A relative path starts from where the debug file really is, not from a link to it. */
	AUTO_FREE char *real = realpath(debug->path, NULL);
	struct image *shared = NULL;
	if (path[0] == '/')
		shared = open_image_with_id(object, &id, "%s%s", store->root, path);
	else if (real)
		shared = open_image_with_id(object, &id, "%.*s/%s", directory_length(real), real, path);
	/* The debug file may be a copy of the binary in the cache. */
	const char *binary = object->contents->file_path;
	if (!(shared = if_supplement_of(debug, shared)) && path[0] != '/')
		shared = open_image_with_id(object, &id, "%s%.*s/%s", store->root, directory_length(binary), binary,
					    path);
	struct build_id checksum;
	if (!(shared = if_supplement_of(debug, shared)) && *supplement_link(debug, &checksum))
		shared = open_bundled_debug_file(object, &checksum, &id);
	if (!shared && !(shared = open_debug_file_by_id(object, &id)) && !note_unreadable_file(object))
		notes_add(store->recording->notes, NOTE_WARNING,
			  "%s: part of its debug information is in %s, which was not found", object->path, path);
	return shared;
}

void note_bad_dwarf(const struct object *object)
{
	object_distrust_memos(object);
	/* The notes give that cause already. */
	if (image_has_failed(object->contents->images.debug))
		return;
	notes_add(object_notes(object), NOTE_WARNING,
		  "%s: its debug information is damaged or too large, so lines and inlined calls may be missing",
		  object->path);
}

static void read_sections(struct object *object)
{
	struct image *debug = object_debug_image(object);
	if (!debug || !image_find_section(debug, ".debug_info")) {
		/* Some systems keep a kernel image that only root may read, and that has no debug information anyway.
		 */
		if (!is_kernel_code(object))
			note_unreadable_file(object);
		return;
	}
	struct dwarf_sections *sections = object->contents->dwarf = calloc(1, sizeof *sections);
	if (!sections) {
		note_no_memory(object);
		return;
	}
	debug_file_prepare(&sections->main, debug, "");
	debug_file_prepare(&sections->shared, open_shared_file(object, debug), "");
	if (!sections->main.bytes || (sections->shared.image && !sections->shared.bytes))
		note_no_memory(object);
}

static struct dwarf_sections *sections_of(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (once_begin(&contents->dwarf_once)) {
		read_sections(object);
		once_end(&contents->dwarf_once);
	}
	return contents->dwarf;
}

const struct debug_file *main_debug_file(struct object *object)
{
	return &sections_of(object)->main;
}

void load_debug_sections(struct object *object, uint64_t wanted)
{
	struct dwarf_sections *sections = sections_of(object);
	bool readable = !sections || debug_file_fill(&sections->main, wanted);
	if (sections && (!debug_file_fill(&sections->shared, wanted) || !readable))
		note_bad_dwarf(object);
}

Dwarf *object_open_dwarf(struct object *object, uint64_t wanted)
{
	const struct dwarf_sections *sections = sections_of(object);
	load_debug_sections(object, wanted);
	Dwarf *dwarf = sections ? debug_file_open(&sections->main, sections->main.sections) : NULL;
	if (dwarf)
		dwarf_setalt(dwarf, debug_file_open(&sections->shared, sections->shared.sections));
	else if (sections)
		note_bad_dwarf(object);
	return dwarf;
}

void object_close_dwarf(Dwarf *dwarf)
{
	Dwarf *shared = dwarf_getalt(dwarf);
	debug_file_close(dwarf);
	debug_file_close(shared);
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
	if (!sections)
		return;
	free(sections->main.bytes);
	free(sections->shared.bytes);
	image_close(sections->shared.image);
	free(sections);
}
