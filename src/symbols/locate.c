/* Finds an object's ELF files, in perf's order. The first fitting one with each kind of content wins. */
#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>

#include "file/features.h"
#include "symbols/live_process.h"
#include "symbols/store.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
	struct object *object;
	const struct object_store *store;
	struct object_images *found;
	char root[PATH_SIZE]; /* under which the binary was found, and its debug files may be */
	char path[PATH_SIZE]; /* of the binary there */
	bool checks_crc;      /* there is no build id, but a debug link */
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

struct image *open_bundled_debug_file(const struct object *object, const struct build_id *key,
				      const struct build_id *id)
{
	const char *path = bundle_find(object->contents->store->recording->bundle, key, "debug");
	return path ? open_image_with_id(object, id, "%s", path) : NULL;
}

struct image *open_debug_file_by_id(const struct object *object, const struct build_id *id)
{
	const struct object_store *store = object->contents->store;
	struct image *image = open_by_id(object, id, store->cache, "", "/debug");
	if (!image)
		image = open_by_id(object, id, store->root, DEBUG_ROOT, ".debug");
	return image ?: open_bundled_debug_file(object, id, id) ?: open_download(object, id, "debuginfo");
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
	if (!found->runtime && image_holds_code(image))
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

/* A bundle that has to be unpacked first is slow, so it is not for what other files or the running kernel can tell. */
static void try_bundle(struct search *search)
{
	static const char *const kinds[] = { "elf", "vdso", "debug" };
	struct bundle *bundle = search->store->recording->bundle;
	if (!bundle_is_at_hand(bundle) &&
	    (search->found->runtime || (search->object->kind == OBJECT_KERNEL && is_host_kernel(search->store))))
		return;
	struct build_id id = recorded_build_id(search->object), key = object_key(search->object);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const char *path = bundle_find(bundle, &key, kinds[i]);
		if (path)
			consider(search, open_image_with_id(search->object, &id, "%s", path));
	}
}

static void try_debug_root_by_id(struct search *search)
{
	consider(search, open_by_id(search->object, &search->found->build_id, search->root, DEBUG_ROOT, ".debug"));
}

static void try_debug_link(struct search *search, struct image *binary)
{
	const char *link = image_debug_link(binary, &search->crc);
	if (!link)
		return;
	search->checks_crc = !search->found->build_id.size;
	const char *root = search->root, *path = search->path;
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
		consider(search, open_download(search->object, &found->build_id, "debuginfo"));
	if (!found->runtime && search->object->kind == OBJECT_FILE)
		consider(search, open_download(search->object, &found->build_id, "executable"));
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

static enum refusal check_binary(const struct search *search, const struct image *binary)
{
	const struct object *object = search->object;
	if (!search->found->build_id.size)
		return check_unidentified_file(object, binary);
	if (!build_id_equal(&search->found->build_id, &binary->build_id))
		return REFUSED_BUILD_ID;
	/* The header has the id of the file that had the path when the recording ended. */
	if (object->contents->has_own_id || !was_replaced_while_recording(object, image_status(binary)))
		return NOT_REFUSED;
	search->found->build_id = (struct build_id){ 0 };
	return REFUSED_CHANGED;
}

/* The file at the recorded path, unless it is not the one that ran. */
static struct image *open_at_path(struct search *search)
{
	const char *root = search->root, *path = search->path;
	char whole[2 * PATH_SIZE + 1];
	snprintf(whole, sizeof whole, "%s%s%s", root, *root && *path != '/' ? "/" : "", path);
	struct image *binary = image_open(whole, object_notes(search->object));
	if (!binary)
		remember_unreadable(search->object, whole);
	else if ((search->found->refusal = check_binary(search, binary)))
		image_close(TAKE(binary));
	return binary;
}

/* The copy that the recorder made of a file without a build id. */
static struct image *open_kept_copy(const struct search *search)
{
	char path[PATH_SIZE];
	if (search->found->build_id.size || !path_in_cache(search->object, "elf", path))
		return NULL;
	return open_image_with_id(search->object, &search->found->build_id, "%s", path);
}

static struct image *open_through_process(struct search *search)
{
	const struct object_contents *contents = search->object->contents;
	if (search->object->kind != OBJECT_FILE || search->path[0] != '/' || !is_process_alive(search->object))
		return NULL;
	const struct mmap_record map = { .pid = contents->first_map.pid,
					 .start = contents->first_map.start,
					 .length = contents->first_map.length,
					 .inode = contents->identity.inode,
					 .build_id = search->found->build_id,
					 .path = contents->file_path };
	char root[sizeof "/proc/-2147483648/root"];
	snprintf(root, sizeof root, "/proc/%d/root", map.pid);
	struct image *binary = open_mapped_image("", &map, object_notes(search->object));
	if (!binary)
		remember_unreadable(search->object, root);
	else if (!map.build_id.size && is_after_recording(image_status(binary)->st_mtim, search->store->recording))
		image_close(TAKE(binary));
	else
		memcpy(search->root, root, sizeof root);
	return binary;
}

static struct image *open_binary(struct search *search)
{
	struct image *binary = open_kept_copy(search) ?: open_at_path(search) ?: open_through_process(search);
	if (binary && !search->found->build_id.size)
		search->found->build_id = binary->build_id;
	return binary;
}

static void search_for_file(struct search *search)
{
	struct image *binary = open_binary(search);
	const char *root = search->root, *path = search->path;
	/* Nothing then ties any other file to the recording. */
	if (!binary && !search->found->build_id.size)
		return;
	if (binary)
		try_debug_link(search, binary);
	try_cache(search);
	if (!binary && search->found->runtime)
		try_debug_link(search, search->found->runtime);
	try_path(search, "%s" DEBUG_ROOT "%s.debug", root, path);
	try_path(search, "%s" DEBUG_ROOT "%s", root, path);
	try_debug_root_by_id(search);
	consider(search, binary);
	try_path(search, "%s%.*s/.debug%s", root, directory_length(path), path, path + directory_length(path));
	if (starts_with(path, "/usr/lib/"))
		try_path(search, "%s" DEBUG_ROOT "%s", root, path + strlen("/usr"));
	try_debuginfod(search);
}

static void search_for_vdso(struct search *search)
{
	struct object_images *found = search->found;
	/* The header lists the recorder's own vdso, and a 32-bit task of a 64-bit kernel has another. */
	try_cache(search);
	if (found->runtime && found->runtime->wide && search->object->contents->first_map.start <= UINT32_MAX) {
		*found = (struct object_images){ .owned = found->owned };
		return;
	}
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

/* 0 if it is unknown. A stripped kernel has it at the start of its code. */
static uint64_t address_of_anchor(struct image *image, const char *anchor)
{
	struct image_symbol symbol;
	if (image_find_symbol(image, anchor, &symbol))
		return symbol.address;
	const struct image_section *head = image_find_section(image, ".head.text");
	if (!head || (image->machine == EM_AARCH64 && same_text(anchor, "_stext")))
		head = image_find_section(image, ".text");
	return head && (same_text(anchor, "_text") || same_text(anchor, "_stext")) ? head->address : 0;
}

/* On arm64 the stubs come first, and only the loader knows how many it made. */
static bool place_module(struct object *object, struct object_images *found, struct image *layout)
{
	const struct image_section *text = NULL, *stubs = image_find_section(layout, ".plt");
	for (uint32_t i = 0; i < layout->section_count; i++)
		text = same_text(layout->sections[i].name, ".text") ? &layout->sections[i] : text;
	found->shift = text ? -text->address : 0;
	if (!text || !stubs || stubs > text)
		return true;
	struct image_symbols symbols = image_symbols(layout, SHT_SYMTAB);
	uint64_t first = UINT64_MAX, offset;
	for (size_t i = 0; i < symbols.count; i++) {
		struct image_symbol symbol = image_symbol_at(&symbols, i);
		if (symbol.type == STT_FUNC && image_section_at(layout, symbol.section) == text)
			first = MIN(first, symbol.address);
	}
	if (!find_first_module_function(object, &offset))
		return false;
	found->shift = offset - first;
	return true;
}

static struct image *choose_layout(struct object *object, struct object_images *found)
{
	struct image *layout = found->runtime ? found->runtime : found->symbols ? found->symbols : found->debug;
	if (!layout)
		return NULL;
	if (object->kind == OBJECT_MODULE)
		return place_module(object, found, layout) ? layout : NULL;
	if (object->kind == OBJECT_KERNEL) {
		uint64_t recorded = object->contents->first_map.file_offset;
		uint64_t anchor = address_of_anchor(found->symbols ?: layout, object->contents->store->kernel.anchor);
		found->shift = recorded && anchor ? recorded - anchor : 0;
		return layout;
	}
	return found->runtime || recover_code_offset(object->contents, layout) ? layout : NULL;
}

static void search_places(struct search *search)
{
	enum object_kind kind = search->object->kind;
	if (kind == OBJECT_FILE || kind == OBJECT_MODULE)
		search_for_file(search);
	else if (kind == OBJECT_VDSO)
		search_for_vdso(search);
	else if (kind == OBJECT_KERNEL)
		search_for_vmlinux(search);
}

void locate_images(struct object *object, struct object_images *images)
{
	struct search search = { .object = object, .store = object->contents->store, .found = images };
	const char *path = object->contents->file_path;
	images->build_id = recorded_build_id(object);
	snprintf(search.root, sizeof search.root, "%s", search.store->root);
	/* A file that was reinstalled may be the same again, which only its id can show. */
	snprintf(search.path, sizeof search.path, "%.*s", images->build_id.size ? undeleted_length(path) : PATH_SIZE,
		 path);

	/* What travels with the recording is surer than a file here that no build id vouches for. */
	bool bundle_first = !images->build_id.size && bundle_is_at_hand(search.store->recording->bundle);
	if (bundle_first)
		try_bundle(&search);
	if (!images->owned.count)
		search_places(&search);
	if (!bundle_first)
		try_bundle(&search);
	if (object->kind == OBJECT_FILE)
		try_mini_debug_info(&search, images->runtime);
	images->is_go = has_section(images->runtime, ".go.buildinfo") || has_section(images->runtime, ".gopclntab");
	images->layout = choose_layout(object, images);
	if (!images->layout)
		images->symbols = images->debug = NULL;
}
