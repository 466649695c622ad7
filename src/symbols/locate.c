/* Finds an object's ELF files, in perf's order. The first fitting one with each kind of content wins. */
#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>

#include "file/features.h"
#include "symbols/store.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
	struct object *object;
	const struct object_store *store;
	struct object_images *found;
	bool checks_crc; /* there is no build id, but a debug link */
	uint32_t crc;
};

/* Old recorders padded a short id with zeros, which are not part of its file's name. */
static struct image *open_by_id(const struct object *object, const struct build_id *id, const char *root,
				const char *folder, const char *suffix)
{
	struct image *image = NULL;
	for (struct build_id tried = *id; root && tried.size && !image; tried.size -= 4) {
		char hex[BUILD_ID_TEXT_SIZE];
		build_id_text(&tried, hex);
		image = open_image_with_id(object, id, "%s%s/.build-id/%.2s/%s%s", root, folder, hex, hex + 2, suffix);
		if (tried.size <= 8 || memcmp(tried.bytes + tried.size - 4, "\0\0\0", 4) != 0)
			break;
	}
	return image;
}

struct image *open_debug_file_by_id(const struct object *object, const struct build_id *id)
{
	const struct object_store *store = object->contents->store;
	struct image *image = open_by_id(object, id, store->cache, "", "/debug");
	if (!image)
		image = open_by_id(object, id, store->root, DEBUG_ROOT, ".debug");
	return image ? image : fetch_image(object, id, WANT_DEBUG_FILE);
}

/* A separate debug file keeps the headers of the code's sections, but not their bytes. */
static bool holds_code(const struct image *image)
{
	for (uint32_t i = 0; i < image->section_count; i++)
		if (image->sections[i].flags & SHF_EXECINSTR && image->sections[i].type == SHT_NOBITS &&
		    image->sections[i].size > 1)
			return false;
	return true;
}

static bool has_section(const struct image *image, const char *name)
{
	return image && image_find_section(image, name);
}

/* Takes over the image, which may be NULL. */
static void consider(struct search *search, struct image *image)
{
	struct object_images *found = search->found;
	if (!image)
		return;
	if (!vec_append(&found->owned, image)) {
		image_close(image);
		note_no_memory(search->object);
		return;
	}
	if (!found->runtime && holds_code(image))
		found->runtime = image;
	if (!found->symbols && image_section_of_type(image, SHT_SYMTAB))
		found->symbols = image;
	if (has_section(image, ".debug_info") ? !has_section(found->debug, ".debug_info")
					      : !found->debug && has_section(image, ".debug_frame"))
		found->debug = image;
}

static bool has_crc(const struct object *object, const char *path, uint32_t crc)
{
	AUTO_BLOB struct blob file = read_candidate(object, "%s", path);
	return file.data && libdeflate_crc32(0, file.data, file.size) == crc;
}

PRINTF_LIKE(2) static void try_path(struct search *search, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct image *image = open_image_with_id_v(search->object, &search->found->build_id, format, arguments);
	va_end(arguments);
	if (image && search->checks_crc && !has_crc(search->object, image->path, search->crc))
		image_close(image);
	else
		consider(search, image);
}

static void try_cache(struct search *search)
{
	static const char *const suffixes[] = { "/elf", "/vdso", "", "/debug" };
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		consider(search,
			 open_by_id(search->object, &search->found->build_id, search->store->cache, "", suffixes[i]));
}

/* Unpacking is slow, so this comes last, and not for what the running kernel can tell. */
static void try_bundle(struct search *search)
{
	static const char *const kinds[] = { "elf", "vdso", "debug" };
	const struct build_id *id = &search->found->build_id;
	if (search->found->runtime || (search->object->kind == OBJECT_KERNEL && is_host_kernel(search->store)))
		return;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const char *path = bundle_find(search->store->recording->bundle, id, kinds[i]);
		if (path)
			consider(search, open_image_with_id(search->object, id, "%s", path));
	}
}

static void try_debug_root_by_id(struct search *search)
{
	consider(search,
		 open_by_id(search->object, &search->found->build_id, search->store->root, DEBUG_ROOT, ".debug"));
}

static void try_debug_link(struct search *search, struct image *binary)
{
	struct cursor in =
		image_cursor(binary, image_section_bytes(binary, image_find_section(binary, ".gnu_debuglink")));
	const char *link = cursor_cstring(&in);
	cursor_seek(&in, round_up(cursor_position(&in), 4));
	search->crc = cursor_u32(&in);
	if (cursor_overran(&in))
		return;
	search->checks_crc = !search->found->build_id.size;
	const char *root = search->store->root, *path = search->object->contents->file_path;
	try_path(search, "%s%.*s/%s", root, directory_length(path), path, link);
	try_path(search, "%s%.*s/.debug/%s", root, directory_length(path), path, link);
	try_path(search, "%s" DEBUG_ROOT "%.*s/%s", root, directory_length(path), path, link);
}

static void try_debuginfod(struct search *search)
{
	struct object_store *store = search->object->contents->store;
	const struct object_images *found = search->found;
	/* A kernel's debug file is hundreds of megabytes, too much to fetch for names that kallsyms has. */
	if (search->object->kind != OBJECT_FILE && (store->options.kallsyms || is_host_kernel(store)))
		return;
	if (!has_section(found->debug, ".debug_info"))
		consider(search, fetch_image(search->object, &found->build_id, WANT_DEBUG_FILE));
	if (!found->runtime && search->object->kind == OBJECT_FILE)
		consider(search, fetch_image(search->object, &found->build_id, WANT_EXECUTABLE));
}

static void try_mini_debug_info(struct search *search, struct image *binary)
{
	if (!binary || search->found->symbols)
		return;
	struct blob mini = unpack(image_section_bytes(binary, image_find_section(binary, ".gnu_debugdata")));
	struct image *image = image_adopt(binary->path, mini.data, mini.size, object_notes(search->object));
	if (!image)
		remember_unreadable(search->object, binary->path);
	consider(search, image);
	search->found->mini = search->found->symbols;
}

/* The file at the recorded path, unless it is not the one that ran. */
static struct image *open_binary(struct search *search)
{
	struct object_images *found = search->found;
	const char *path = search->object->contents->file_path;
	char whole[PATH_SIZE];
	snprintf(whole, sizeof whole, "%s%s%s", search->store->root, *search->store->root && *path != '/' ? "/" : "",
		 path);
	struct image *binary = image_open(whole, object_notes(search->object));
	if (!binary) {
		remember_unreadable(search->object, whole);
		return NULL;
	}
	if (found->build_id.size)
		found->refusal = build_id_equal(&found->build_id, &binary->build_id) ? NOT_REFUSED : REFUSED_BUILD_ID;
	else if (may_be_recorded_file(search->object, binary->path))
		found->build_id = binary->build_id;
	else
		found->refusal = REFUSED_CHANGED;
	if (!found->refusal)
		return binary;
	image_close(binary);
	return NULL;
}

static void search_for_file(struct search *search)
{
	const char *root = search->store->root, *path = search->object->contents->file_path;
	struct image *binary = open_binary(search);
	/* Nothing then ties any other file to the recording. */
	if (!binary && !search->found->build_id.size)
		return;
	if (binary)
		try_debug_link(search, binary);
	try_cache(search);
	try_path(search, "%s" DEBUG_ROOT "%s.debug", root, path);
	try_path(search, "%s" DEBUG_ROOT "%s", root, path);
	try_debug_root_by_id(search);
	consider(search, binary);
	try_path(search, "%s%.*s/.debug%s", root, directory_length(path), path, path + directory_length(path));
	if (starts_with(path, "/usr/lib/"))
		try_path(search, "%s" DEBUG_ROOT "%s", root, path + strlen("/usr"));
	try_debuginfod(search);
	try_mini_debug_info(search, search->found->runtime);
}

static void search_for_vdso(struct search *search)
{
	struct object_images *found = search->found;
	try_cache(search);
	if (!found->runtime)
		consider(search, open_host_vdso(search->object, &found->build_id));
	if (found->runtime)
		found->build_id = found->runtime->build_id;
	try_debug_root_by_id(search);
}

static void try_given_vmlinux(struct search *search, const char *path)
{
	try_path(search, "%s", path);
	if (!search->found->owned.count && !note_unreadable_file(search->object))
		notes_add(search->store->recording->notes, NOTE_WARNING,
			  "--vmlinux %s was not used: it is not an ELF file with the recorded kernel's build id", path);
}

static void search_for_vmlinux(struct search *search)
{
	static const struct {
		const char *before, *after;
	} by_release[] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ DEBUG_ROOT "/boot/vmlinux-", ".debug" },
	};
	const struct object_store *store = search->store;
	if (store->options.vmlinux) {
		try_given_vmlinux(search, store->options.vmlinux);
		return;
	}
	if (!search->found->build_id.size)
		return;
	try_cache(search);
	try_path(search, "vmlinux");
	try_path(search, "%s/boot/vmlinux", store->root);
	if (search->object->path[0] == '/')
		try_path(search, "%s%s", store->root, search->object->path);
	const char *release = feature_string(store->recording, FEATURE_OSRELEASE);
	for (size_t i = 0; release && i < COUNT_OF(by_release); i++)
		try_path(search, "%s%s%s%s", store->root, by_release[i].before, release, by_release[i].after);
	try_debug_root_by_id(search);
	try_debuginfod(search);
}

/*
 * A debug file's segments have the right addresses but not the right offsets. The code's can be recovered if the
 * recorded map has just the size that the code's segment would have with one of the usual page sizes.
 */
static bool recover_code_offset(const struct object_contents *contents, struct image *debug)
{
	for (uint32_t i = 0; i < debug->segment_count; i++) {
		struct image_segment code = debug->segments[i];
		for (uint64_t page = 4096; code.type == PT_LOAD && code.flags & PF_X && page <= 65536; page *= 4) {
			uint64_t lead = code.address & (page - 1);
			if (round_up(lead + code.memory_size, page) != contents->first_map.length)
				continue;
			code.offset = contents->first_map.file_offset + lead;
			debug->segments[0] = code;
			debug->segment_count = 1;
			return true;
		}
	}
	return false;
}

static struct image *choose_layout(const struct object *object, struct object_images *found)
{
	struct image *layout = found->runtime ? found->runtime : found->symbols ? found->symbols : found->debug;
	if (!layout)
		return NULL;
	if (object->kind == OBJECT_MODULE) {
		for (uint32_t i = 0; i < layout->section_count; i++)
			if (same_text(layout->sections[i].name, ".text"))
				found->shift = -layout->sections[i].address;
		return layout;
	}
	if (object->kind == OBJECT_KERNEL) {
		struct image_symbol anchor;
		uint64_t recorded = object->contents->first_map.file_offset;
		if (recorded && found->symbols &&
		    image_find_symbol(found->symbols, object->contents->store->kernel.anchor, &anchor))
			found->shift = recorded - anchor.address;
		return layout;
	}
	return found->runtime || recover_code_offset(object->contents, layout) ? layout : NULL;
}

void locate_images(struct object *object, struct object_images *images)
{
	struct search search = { .object = object, .store = object->contents->store, .found = images };
	images->build_id = recorded_build_id(object);
	if (object->kind == OBJECT_FILE || object->kind == OBJECT_MODULE)
		search_for_file(&search);
	else if (object->kind == OBJECT_VDSO)
		search_for_vdso(&search);
	else if (object->kind == OBJECT_KERNEL)
		search_for_vmlinux(&search);
	try_bundle(&search);
	images->layout = choose_layout(object, images);
	if (!images->layout)
		images->symbols = images->debug = NULL;
}
