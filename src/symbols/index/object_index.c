/* What each of an object's index files depends on, and when they are written. */
#include "base/parallel.h"
#include "symbols/index/saved_table.h"
#include "symbols/store.h"

/* A smaller table is read as fast from its binary. */
enum { LEAST_SYMBOLS_WORTH_SAVING = 2048 };
#define INDEX_LIMIT (UINT64_C(1) << 30)

static void describe_start(struct out *text, const struct object *object, const char *kind)
{
	const struct symbol_options *options = &object->contents->store->options;
	out_printf(text, "%s %s %d %d\n", kind, options->index_version, object->kind, object_demangler(object) != NULL);
}

/* A build id is not enough: stripping and objcopy keep it. */
static void describe_image(struct out *text, const struct image *image)
{
	const struct stat *file = image ? image_status(image) : NULL;
	const uint64_t identity[] = { file ? file->st_dev : 0, file ? file->st_ino : 0,
				      file ? (uint64_t)file->st_size : 0, file ? nanoseconds(file->st_mtim) : 0,
				      file ? nanoseconds(file->st_ctim) : 0 };
	out_bytes(text, identity, sizeof identity);
	if (image)
		out_bytes(text, &image->build_id.bytes, image->build_id.size);
}

static bool has_files(const struct object *object)
{
	return object->contents->store->options.index_dir && (object->kind == OBJECT_FILE || is_kernel_code(object));
}

static void describe_images(struct out *text, struct object *object)
{
	const struct object_images *images = object_images(object);
	describe_image(text, images->runtime);
	describe_image(text, images->symbols);
	describe_image(text, images->debug);
	out_bytes(text, &images->shift, sizeof images->shift);
	/* Without the file that ran, its layout is guessed from the recording. */
	if (images->layout)
		for (uint32_t i = 0; i < images->layout->segment_count; i++)
			out_bytes(text, &images->layout->segments[i], sizeof *images->layout->segments);
}

static bool load_table(struct object *object, const struct out *description)
{
	struct object_contents *contents = object->contents;
	struct index_key key = index_key_of(description);
	bool loaded = symbol_table_adopt(&contents->symbols, index_file_open(contents->store->options.index_dir, key));
	contents->symbols.demangler = object_demangler(object);
	if (!loaded)
		contents->symbols_key = key;
	return loaded;
}

bool load_indexed_elf_symbols(struct object *object)
{
	AUTO(out_free) struct out text = { 0 };
	if (!has_files(object) || !object_images(object)->layout)
		return false;
	describe_start(&text, object, "symbols");
	describe_images(&text, object);
	return load_table(object, &text);
}

/* The other columns change as modules are used. */
static struct index_key key_of_modules(const struct object *object)
{
	AUTO(out_free) struct out text = { 0 };
	AUTO_BLOB struct blob modules = read_candidate(object, "/proc/modules");
	struct line_reader lines = lines_of(modules);
	for (const char *line; (line = next_line(&lines));)
		out_printf(&text, "%.*s%s\n", (int)strcspn(line, " "), line, strstr(line, " 0x") ?: "");
	return index_key_of(&text);
}

/* None if the boot is unknown. */
static struct index_key key_of_boot(const struct object *object)
{
	static const char *const settings[] = { "random/boot_id", "kptr_restrict", "perf_event_paranoid" };
	AUTO(out_free) struct out text = { 0 };
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		AUTO_BLOB struct blob setting = read_candidate(object, "/proc/sys/kernel/%s", settings[i]);
		if (!setting.data && i == 0)
			return (struct index_key){ 0 };
		out_text(&text, setting.data ? (const char *)setting.data : "");
	}
	return index_key_of(&text);
}

bool load_indexed_host_symbols(struct object *object)
{
	const struct object_contents *contents = object->contents;
	struct kernel *kernel = &contents->store->kernel;
	const struct object *core = kernel->object;
	AUTO(out_free) struct out text = { 0 };
	if (!has_files(object) || !core)
		return false;
	if (once_begin(&kernel->host_once)) {
		kernel->boot_key = key_of_boot(object);
		kernel->modules_key = key_of_modules(object);
		once_end(&kernel->host_once);
	}
	struct build_id id = recorded_build_id(object);
	const uint64_t places[] = { core->contents->first_map.file_offset,
				    object == core ? 0 : contents->first_map.start };
	describe_start(&text, object, "kallsyms");
	out_printf(&text, "%s %s\n", kernel->anchor, object->short_name);
	out_bytes(&text, &kernel->boot_key, sizeof kernel->boot_key);
	out_bytes(&text, places, sizeof places);
	out_bytes(&text, id.bytes, id.size);
	if (object != core)
		out_bytes(&text, &kernel->modules_key, sizeof kernel->modules_key);
	return kernel->boot_key.low && kernel->modules_key.low && load_table(object, &text);
}

static void name_memos(struct object *object)
{
	static const char *const names[] = {
		[MEMO_INLINES] = "inlines", [MEMO_LINES] = "lines", [MEMO_TYPES] = "types"
	};
	struct object_contents *contents = object->contents;
	if (!has_files(object) || !object_debug_image(object) ||
	    !(contents->memos = calloc(MEMO_KIND_COUNT, sizeof *contents->memos)))
		return;
	struct image *shared = open_shared_file(object, object_debug_image(object));
	for (size_t kind = 0; kind < MEMO_KIND_COUNT; kind++) {
		AUTO(out_free) struct out text = { 0 };
		describe_start(&text, object, names[kind]);
		describe_images(&text, object);
		describe_image(&text, shared);
		contents->memos[kind].key = index_key_of(&text);
	}
	image_close(shared);
}

struct memo *object_memo(struct object *object, enum memo_kind kind)
{
	struct object_contents *contents = object->contents;
	if (once_begin(&contents->memos_once)) {
		name_memos(object);
		once_end(&contents->memos_once);
	}
	if (contents->memos)
		memo_open(&contents->memos[kind], contents->store->options.index_dir);
	return contents->memos ? &contents->memos[kind] : NULL;
}

void object_distrust_memos(const struct object *object)
{
	object->contents->memos_distrusted = true;
}

struct saving {
	struct object_store *store;
	atomic_bool saved;
};

static bool save_object(void *context, size_t index, uint32_t worker)
{
	struct saving *saving = context;
	const struct object_contents *contents = saving->store->objects.items[index]->contents;
	const char *directory = saving->store->options.index_dir;
	(void)worker;
	bool is_worth_it = contents->symbols.count >=
			   (is_kernel_code(saving->store->objects.items[index]) ? 1 : LEAST_SYMBOLS_WORTH_SAVING);
	struct index_draft draft;
	if (is_worth_it && index_draft_start(&draft, directory, contents->symbols_key)) {
		print_symbol_table(&draft.contents, &contents->symbols);
		index_draft_finish(&draft);
		saving->saved = true;
	}
	for (size_t kind = 0; contents->memos && kind < MEMO_KIND_COUNT && !contents->memos_distrusted; kind++)
		if (memo_save(&contents->memos[kind], directory))
			saving->saved = true;
	return true;
}

void object_store_save_indexes(struct object_store *store, uint32_t jobs)
{
	struct saving saving = { store };
	const struct notes *notes = store->recording->notes;
	/* What was read beside damage or a failure may lack parts. */
	if (!store->options.index_dir || notes->damaged || notes->failure != SIFT_OK)
		return;
	(void)!parallel_for(jobs, store->objects.count, save_object, &saving);
	if (saving.saved)
		index_files_trim(store->options.index_dir, INDEX_LIMIT);
}
