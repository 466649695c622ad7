/* The symbols of the kernel and its modules, from their ELF files or from kallsyms. */
#include <inttypes.h>
#include <stdio.h>

#include "symbols/kernel/running_kernel.h"
#include "symbols/store.h"

enum { PAGE = 4096 };

struct kallsyms_line {
	uint64_t address;
	char letter, type; /* the latter is in lower case */
	const char *name, *module;
};

static bool parse_line(char *text, struct kallsyms_line *line)
{
	if (!take_hex_field(&text, &line->address) || !is_blank(text[1]))
		return false;
	line->letter = text[0];
	line->type = (char)(text[0] | 0x20);
	for (text++; is_blank(*text);)
		text++;
	line->name = text;
	line->module = NULL;
	size_t length = strlen(text);
	char *bracket = length && text[length - 1] == ']' ? strrchr(text, '[') : NULL;
	if (bracket && bracket > text && is_blank(bracket[-1])) {
		line->module = bracket;
		while (is_blank(bracket[-1]))
			*--bracket = '\0';
	}
	return true;
}

static bool is_wanted(const struct kallsyms_line *line)
{
	const char *name = line->name;
	if (line->type != 't' && line->type != 'w' && line->type != 'd' && line->type != 'b')
		return false;
	return name[0] != '$' && !starts_with(name, ".L") && !starts_with(name, "L0") &&
	       !starts_with(name, ".klp.sym.");
}

static struct module_lines *find_module(struct kernel *kernel, const char *name)
{
	/* A module's lines come together, so look at the newest first. */
	for (size_t i = kernel->modules.count; i--;)
		if (same_text(kernel->modules.items[i].name, name))
			return &kernel->modules.items[i];
	return NULL;
}

/* Without a size, only the last line at an address is stretched to the next, and so it wins. */
static struct symbol_entry entry_of(const struct kallsyms_line *line)
{
	return (struct symbol_entry){
		.start = line->address, .end = line->address, .name = line->name, .letter = line->letter
	};
}

static bool add_to_module(struct module_lines *module, const struct kallsyms_line *line)
{
	if (line->type == 't')
		module->text_start = MIN(module->text_start, line->address);
	return vec_append(&module->entries, entry_of(line));
}

static bool add_line(struct kernel *kernel, const struct kallsyms_line *line)
{
	if (!line->module)
		return symbol_table_add(&kernel->core, entry_of(line));
	struct module_lines *module = find_module(kernel, line->module);
	if (!module) {
		if (!vec_append(&kernel->modules,
				(struct module_lines){ .name = line->module, .text_start = UINT64_MAX }))
			return false;
		module = &vec_last(&kernel->modules);
	}
	return add_to_module(module, line);
}

void kernel_free(struct kernel *kernel)
{
	vec_each(module, &kernel->modules)
		vec_free(&module->entries);
	vec_free(&kernel->modules);
	symbol_table_free(&kernel->core);
	free(TAKE(kernel->kallsyms.data));
}

/* Moves the symbols to where the kernel was when it was recorded. */
static void relocate(struct symbol_table *core, uint64_t anchor, uint64_t recorded_anchor)
{
	size_t kept = 0;
	vec_each(entry, &core->entries) {
		/* Per-CPU variables are listed by their offsets, which would claim every address below the kernel. */
		if (entry->start < anchor / 2)
			continue;
		entry->start = entry->end = entry->start - anchor + recorded_anchor;
		core->entries.items[kept++] = *entry;
	}
	core->entries.count = kept;
}

/* Takes over the text. False if it does not describe this kernel, or when memory runs out. */
static bool adopt_kallsyms(struct object *object, struct blob text, const char *path, bool may_relocate)
{
	struct kernel *kernel = &object->contents->store->kernel;
	uint64_t recorded_anchor = object->contents->first_map.file_offset, anchor = 0, highest = 0;
	bool anchored = false, complete = true, has_end = false;
	kernel->ends_in_a_line = ends_in_a_line(text);
	kernel->kallsyms = text;
	struct line_reader lines = lines_of(text);
	for (char *next; complete && (next = next_line(&lines));) {
		struct kallsyms_line line;
		if (!parse_line(next, &line))
			continue;
		if (!anchored && !line.module && same_text(line.name, kernel->anchor)) {
			anchor = line.address;
			anchored = true;
		}
		has_end = has_end || (line.name[0] == '_' && same_text(line.name, "_etext"));
		highest = MAX(highest, line.address);
		complete = !is_wanted(&line) || add_line(kernel, &line);
	}
	if (!complete)
		note_no_memory(object);
	kernel->hidden |= kernel->core.entries.count && !highest;
	bool needs_anchor = recorded_anchor && *kernel->anchor;
	if (!complete || !highest || (needs_anchor && (!anchored || (!may_relocate && anchor != recorded_anchor)))) {
		kernel_free(kernel);
		return false;
	}
	kernel->cut_path = has_end ? NULL : path;
	if (kernel->cut_path && kernel->ends_in_a_line)
		notes_add(object_notes(object), NOTE_WARNING,
			  "%s ends within a line, so its last name may be cut short", path);
	relocate(&kernel->core, anchor, needs_anchor ? recorded_anchor : anchor);
	return true;
}

static bool adopt_cached_kallsyms(struct object *object, const struct build_id *id)
{
	const char *cache = object->contents->store->cache;
	char hex[BUILD_ID_TEXT_SIZE];
	build_id_text(id, hex);
	static const char *const suffixes[] = { "/kallsyms", "" };
	for (size_t i = 0; cache && id->size && i < COUNT_OF(suffixes); i++)
		if (adopt_kallsyms(object, read_candidate(object, "%s/[kernel.kallsyms]/%s%s", cache, hex, suffixes[i]),
				   "the cache's kallsyms", true))
			return true;
	return adopt_kallsyms(object, read_bundled_text(object, "kallsyms"), "the archive's kallsyms", true);
}

static void adopt_given_kallsyms(struct object *object, const char *path)
{
	struct kernel *kernel = &object->contents->store->kernel;
	struct notes *notes = object_notes(object);
	struct blob text = read_file_or_pipe(path);
	/* A device is not read. /dev/null is how one asks for no symbols. */
	if (!text.data) {
		if (!is_absence(errno))
			notes_unreadable(notes, path);
		return;
	}
	const char *flaw = flaw_of_text(text);
	if (adopt_kallsyms(object, text, path, true))
		return;
	if (flaw || kernel->hidden)
		notes_add(notes, NOTE_WARNING, "%s was not used: it %s", path,
			  flaw ?: "has zeros for addresses; copy /proc/kallsyms as root");
	else
		notes_add(notes, NOTE_WARNING, "%s was not used: it has no address for %s%s", path,
			  *kernel->anchor ? kernel->anchor : "any symbol",
			  kernel->ends_in_a_line ? ", and is cut short within a line" : "");
}

static void load_kallsyms(struct object *object)
{
	struct object_store *store = object->contents->store;
	const char *given = store->options.kallsyms ? store->options.kallsyms : store->recording->kallsyms_path;
	if (given) {
		adopt_given_kallsyms(object, given);
		return;
	}
	/* Without a build id, only an unmoved kernel shows that the names are still those of the recording. */
	struct build_id id = recorded_build_id(object);
	store->kernel.source = FROM_HOST;
	if (!*store->root && is_host_kernel(store) &&
	    adopt_kallsyms(object, read_candidate(object, "/proc/kallsyms"), NULL, id.size))
		return;
	store->kernel.source = FROM_CACHE;
	adopt_cached_kallsyms(object, &id);
}

static struct kernel *kernel_with_kallsyms(struct object_store *store)
{
	struct kernel *kernel = &store->kernel;
	if (kernel->object && once_begin(&kernel->kallsyms_once)) {
		load_kallsyms(kernel->object);
		once_end(&kernel->kallsyms_once);
	}
	return kernel;
}

/* Whether the running kernel will be asked first. */
static bool asks_host(const struct object_store *store)
{
	return !store->options.kallsyms && !store->recording->kallsyms_path && !*store->root && is_host_kernel(store);
}

bool read_kernel_symbols(struct object *object)
{
	struct object_store *store = object->contents->store;
	bool prefers_kallsyms = store->options.kallsyms || (store->recording->kallsyms_path && !store->options.vmlinux);
	if (!prefers_kallsyms && object_images(object)->symbols)
		return read_elf_symbols(object);
	if (asks_host(store) && load_indexed_host_symbols(object))
		return true;
	struct kernel *kernel = kernel_with_kallsyms(store);
	if (kernel->source != FROM_HOST)
		object->contents->symbols_key = (struct index_key){ 0 };
	struct symbol_table *table = &object->contents->symbols;
	*table = kernel->core;
	kernel->core = (struct symbol_table){ 0 };
	table->demangler = object_demangler(object);
	return symbol_table_finish(table, INNERMOST_WINS);
}

/* How far into its map a module's first function may lie. arm64 puts stubs before it. */
static uint64_t most_before_text(const struct object *object)
{
	const struct object_contents *contents = object->contents;
	return contents->store->recording->arch == ARCH_ARM64 ? MAX(contents->first_map.length, PAGE) : PAGE;
}

/* After a reboot or a reload a module lies on other pages, but its text has the same place within them. */
static uint64_t offset_of_text(const struct object *object, uint64_t text_start)
{
	uint64_t offset = text_start - object->contents->first_map.start;
	return offset < most_before_text(object) ? offset : offset % PAGE;
}

static bool add_module_symbols(struct object *object, const struct module_lines *module)
{
	struct object_contents *contents = object->contents;
	uint64_t start = module->text_start - offset_of_text(object, module->text_start);
	contents->symbols.demangler = object_demangler(object);
	vec_each(line, &module->entries) {
		struct symbol_entry entry = { line->start - start, line->start - start, line->name,
					      .letter = line->letter };
		if (line->start >= start && !symbol_table_add(&contents->symbols, entry))
			return false;
	}
	return symbol_table_finish(&contents->symbols, INNERMOST_WINS);
}

/* From the text of the module's own lines, as the recorder and `archive` keep them. */
static bool read_own_lines(struct object *object)
{
	struct module_lines module = { .text_start = UINT64_MAX };
	struct line_reader lines = lines_of(object->contents->text);
	bool complete = true;
	for (char *next; complete && (next = next_line(&lines));) {
		struct kallsyms_line line;
		complete = !parse_line(next, &line) || !is_wanted(&line) || add_to_module(&module, &line);
	}
	complete = complete && add_module_symbols(object, &module);
	vec_free(&module.entries);
	return complete;
}

/* A module may be rebuilt while its kernel stays the same. */
static bool describes(const struct kernel *kernel, const struct module_lines *module, const struct object *object)
{
	struct build_id recorded = recorded_build_id(object), running = { 0 };
	if (kernel->source == FROM_HOST && recorded.size)
		running = running_module_build_id("", object->short_name);
	if (running.size)
		return build_id_equal(&recorded, &running);
	return kernel->source == FROM_USER ||
	       module->text_start - object->contents->first_map.start < most_before_text(object);
}

/* Takes over the text. UINT64_MAX if it has no function. */
static uint64_t text_start_in(struct blob text)
{
	uint64_t start = UINT64_MAX;
	struct line_reader lines = lines_of(text);
	struct kallsyms_line line;
	for (char *next; (next = next_line(&lines));)
		if (parse_line(next, &line) && is_wanted(&line) && line.type == 't')
			start = MIN(start, line.address);
	free(text.data);
	return start;
}

bool find_first_module_function(struct object *object, uint64_t *offset)
{
	struct object_store *store = object->contents->store;
	uint64_t start = store->options.kallsyms ? UINT64_MAX : text_start_in(read_cached_text(object, "kallsyms"));
	const struct module_lines *module =
		start == UINT64_MAX ? find_module(kernel_with_kallsyms(store), object->short_name) : NULL;
	if (module && describes(&store->kernel, module, object))
		start = module->text_start;
	if (start == UINT64_MAX)
		start = text_start_in(read_bundled_text(object, "kallsyms"));
	*offset = offset_of_text(object, start);
	return start != UINT64_MAX;
}

bool read_module_symbols(struct object *object)
{
	struct object_contents *contents = object->contents;
	const struct object_store *store = contents->store;
	if (object_images(object)->symbols)
		return read_elf_symbols(object);
	if (!store->options.kallsyms && (contents->text = read_cached_text(object, "kallsyms")).data)
		return read_own_lines(object);
	if (asks_host(store) && load_indexed_host_symbols(object))
		return true;
	struct kernel *kernel = kernel_with_kallsyms(contents->store);
	const struct module_lines *module = find_module(kernel, object->short_name);
	bool described = module && describes(kernel, module, object);
	if (!described || kernel->source != FROM_HOST)
		contents->symbols_key = (struct index_key){ 0 };
	if (described)
		return add_module_symbols(object, module);
	contents->text = read_bundled_text(object, "kallsyms");
	return read_own_lines(object);
}

void print_kallsyms(struct out *out, struct object *object)
{
	const struct object_contents *contents = object->contents;
	bool is_kernel = object->kind == OBJECT_KERNEL;
	if (is_kernel && *contents->store->kernel.anchor)
		out_printf(out, "%016" PRIx64 " A %s\n", contents->first_map.file_offset,
			   contents->store->kernel.anchor);
	vec_each(entry, &object_table(object)->entries) {
		out_hex_zeros(out, entry->start + (is_kernel ? 0 : contents->first_map.start), 16);
		out_printf(out, " t %s\n", table_text(object_table(object), entry->name));
	}
}
