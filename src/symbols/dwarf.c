/*
 * libdw would map the file, decompress every section for every handle, and fail on zstd. So it is given a small ELF
 * file in memory instead, which holds just the debug sections, plain and relocated, and which all handles share.
 */
#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/store.h"

/* Those from FIRST_LOCATION_SECTION on are large, and lines and inlines do not need them. */
static const char *const section_names[] = {
	".debug_info",	 ".debug_abbrev",   ".debug_str",  ".debug_line",	 ".debug_line_str",
	".debug_ranges", ".debug_rnglists", ".debug_addr", ".debug_str_offsets", ".debug_aranges",
	".debug_types",	 ".debug_frame",    ".debug_loc",  ".debug_loclists",
};
enum { SECTION_COUNT = COUNT_OF(section_names), FIRST_LOCATION_SECTION = SECTION_COUNT - 3, NAMES_SIZE = 256 };

struct debug_file {
	struct image *image;
	uint8_t *bytes;
	size_t size;
	struct {
		const struct image_section *source;
		size_t offset, size;
	} sections[SECTION_COUNT];
};

struct dwarf_sections {
	struct debug_file main, shared; /* dwz moves what several binaries have in common to a shared file */
	struct once locations_once;
};

static void put_integer(const struct image *image, uint8_t *to, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		to[image->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

/* The bytes that a relocation sets to a symbol's address, or 0 for any other kind. */
static size_t absolute_size(uint16_t machine, uint32_t type)
{
	static const struct {
		uint16_t machine;
		uint32_t type32, type64;
	} kinds[] = {
		{ EM_X86_64, R_X86_64_32, R_X86_64_64 },
		{ EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64 },
		{ EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64 },
		{ EM_S390, R_390_32, R_390_64 },
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kinds[i].machine == machine)
			return type == kinds[i].type32 ? 4 : type == kinds[i].type64 ? 8 : 0;
	return 0;
}

/* A kernel module is not linked, so its debug sections do not yet refer to each other or to its code. */
static void relocate(struct image *image, const struct image_section *target, uint8_t *bytes, size_t size)
{
	struct image_symbols symbols = image_symbols(image, SHT_SYMTAB);
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct image_section *table = &image->sections[i];
		if (table->type != SHT_RELA || image_section_at(image, table->info) != target)
			continue;
		struct cursor in = image_cursor(image, image_section_bytes(image, table));
		for (struct image_relocation entry; image_next_relocation(image, table, &in, &entry);) {
			size_t width = absolute_size(image->machine, entry.type);
			if (entry.place < size && width <= size - entry.place)
				put_integer(image, bytes + entry.place, width,
					    image_symbol_at(&symbols, entry.symbol).address + entry.addend);
		}
	}
}

static void fill_sections(struct debug_file *file, size_t first, size_t end)
{
	for (size_t i = first; file->bytes && i < end; i++) {
		const struct image_section *source = file->sections[i].source;
		uint8_t *bytes = file->bytes + file->sections[i].offset;
		size_t size = file->sections[i].size;
		if (size && !image_copy_section(file->image, source, bytes, size))
			memset(bytes, 0, size);
		else if (size && file->image->type == ET_REL)
			relocate(file->image, source, bytes, size);
	}
}

/* The file's header and section headers. They are of the 64-bit class always, which libdw does not mind. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[SECTION_COUNT + 2];
	char names[NAMES_SIZE];
};

#define PUT_FIELD(image, field, value) put_integer(image, (uint8_t *)&(field), sizeof(field), value)

static void put_section(const struct image *image, Elf64_Shdr *header, size_t name, uint32_t type, size_t offset,
			size_t size)
{
	PUT_FIELD(image, header->sh_name, name);
	PUT_FIELD(image, header->sh_type, type);
	PUT_FIELD(image, header->sh_offset, offset);
	PUT_FIELD(image, header->sh_size, size);
}

static void write_headers(const struct debug_file *file)
{
	const struct image *image = file->image;
	struct headers *headers = (struct headers *)file->bytes;
	memcpy(headers->file.e_ident, ELFMAG, SELFMAG);
	headers->file.e_ident[EI_CLASS] = ELFCLASS64;
	headers->file.e_ident[EI_DATA] = image->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	headers->file.e_ident[EI_VERSION] = EV_CURRENT;
	PUT_FIELD(image, headers->file.e_type, ET_DYN);
	PUT_FIELD(image, headers->file.e_machine, image->machine);
	PUT_FIELD(image, headers->file.e_version, EV_CURRENT);
	PUT_FIELD(image, headers->file.e_shoff, offsetof(struct headers, sections));
	PUT_FIELD(image, headers->file.e_shentsize, sizeof(Elf64_Shdr));
	PUT_FIELD(image, headers->file.e_shnum, COUNT_OF(headers->sections));
	PUT_FIELD(image, headers->file.e_shstrndx, 1);
	put_section(image, &headers->sections[1], 0, SHT_STRTAB, offsetof(struct headers, names), NAMES_SIZE);
	char *name = headers->names + 1;
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		put_section(image, &headers->sections[i + 2], (size_t)(name - headers->names),
			    file->sections[i].size ? SHT_PROGBITS : SHT_NOBITS, file->sections[i].offset,
			    file->sections[i].size);
		name = stpcpy(name, section_names[i]) + 1;
	}
}

static void load_file(struct debug_file *file, struct image *image)
{
	uint64_t size = sizeof(struct headers);
	file->image = image;
	for (size_t i = 0; image && i < SECTION_COUNT; i++) {
		const struct image_section *source = image_find_section(image, section_names[i]);
		file->sections[i].source = source;
		file->sections[i].offset = (size_t)size;
		file->sections[i].size = source ? image_section_size(image, source) : 0;
		/* The zeros between sections end a string that the file left open. */
		size = round_up(size + file->sections[i].size + 1, 8);
	}
	file->size = (size_t)size;
	if (!image || size > SIZE_MAX / 2 || !(file->bytes = calloc(1, file->size)))
		return;
	write_headers(file);
	fill_sections(file, 0, FIRST_LOCATION_SECTION);
}

/* The path of the file that dwz made, or NULL. DWARF 5's form of the link has no build id. */
static const char *shared_file_link(struct image *debug, struct build_id *id)
{
	const struct image_section *link = image_find_section(debug, ".gnu_debugaltlink");
	struct cursor in =
		image_cursor(debug, image_section_bytes(debug, link ? link : image_find_section(debug, ".debug_sup")));
	if (!link)
		cursor_skip(&in, 3);
	const char *path = cursor_cstring(&in);
	*id = build_id_from(cursor_bytes(&in, link ? cursor_left(&in) : 0));
	return *path ? path : NULL;
}

static struct image *open_shared_file(const struct object *object, struct image *debug)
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
		shared = open_image_with_id(&id, "%s%s", store->root, path);
	else if (real)
		shared = open_image_with_id(&id, "%.*s/%s", (int)(strrchr(real, '/') - real), real, path);
	if (!shared && !(shared = open_debug_file_by_id(store, &id)))
		notes_add(store->recording->notes, NOTE_WARNING,
			  "%s: part of its debug information is in %s, which was not found", object->path, path);
	return shared;
}

static struct dwarf_sections *sections_of(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (once_begin(&contents->dwarf_once)) {
		struct image *debug = object_debug_image(object);
		if (debug && image_find_section(debug, ".debug_info") &&
		    (contents->dwarf = calloc(1, sizeof *contents->dwarf))) {
			load_file(&contents->dwarf->main, debug);
			load_file(&contents->dwarf->shared, open_shared_file(object, debug));
		}
		once_end(&contents->dwarf_once);
	}
	return contents->dwarf;
}

static Dwarf *open_handle(const struct debug_file *file)
{
	Elf *elf = file->bytes ? elf_memory((char *)file->bytes, file->size) : NULL;
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	if (!dwarf)
		elf_end(elf);
	return dwarf;
}

static void close_handle(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	dwarf_end(dwarf);
	elf_end(elf);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

Dwarf *open_dwarf_without_locations(struct object *object)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	const struct dwarf_sections *sections = sections_of(object);
	if (!sections)
		return NULL;
	pthread_once(&started, start_libelf);
	Dwarf *dwarf = open_handle(&sections->main);
	if (dwarf)
		dwarf_setalt(dwarf, open_handle(&sections->shared));
	return dwarf;
}

Dwarf *object_open_dwarf(struct object *object)
{
	struct dwarf_sections *sections = sections_of(object);
	if (sections && once_begin(&sections->locations_once)) {
		fill_sections(&sections->main, FIRST_LOCATION_SECTION, SECTION_COUNT);
		fill_sections(&sections->shared, FIRST_LOCATION_SECTION, SECTION_COUNT);
		once_end(&sections->locations_once);
	}
	return open_dwarf_without_locations(object);
}

void object_close_dwarf(Dwarf *dwarf)
{
	Dwarf *shared = dwarf_getalt(dwarf);
	close_handle(dwarf);
	close_handle(shared);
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
