#include "symbols/dwarf/debug_file.h"

#include <errno.h>
#include <gelf.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/pages.h"

enum { NAMES_SIZE = 256 };

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = ".debug_info",
	[DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_STR] = ".debug_str",
	[DEBUG_LINE_STR] = ".debug_line_str",
	[DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_ADDR] = ".debug_addr",
	[DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_LINE] = ".debug_line",
	[DEBUG_TYPES] = ".debug_types",
	[DEBUG_LOC] = ".debug_loc",
	[DEBUG_LOCLISTS] = ".debug_loclists",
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

static bool fill_section(const struct debug_file *file, size_t index)
{
	const struct image_section *source = file->sources[index];
	uint8_t *bytes = (uint8_t *)file->sections[index].data;
	size_t size = file->sections[index].size;
	if (!source || !source->size)
		return true;
	if (!size || !image_copy_section(file->image, source, bytes, size)) {
		memset(bytes, 0, size);
		return false;
	}
	if (file->image->type == ET_REL)
		relocate(file->image, source, bytes, size);
	return true;
}

bool debug_file_fill(struct debug_file *file, uint64_t sections)
{
	bool readable = true;
	for (uint32_t waits = 0; file->bytes && waits < 2; waits++) {
		for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
			if (!(sections & BIT(i)) || !(waits ? once_begin : once_try)(&file->fillings[i]))
				continue;
			readable &= fill_section(file, i);
			once_end(&file->fillings[i]);
		}
	}
	return readable;
}

/* The file's header and section headers. They are of the 64-bit class always, which libdw does not mind. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[DEBUG_SECTION_COUNT + 2];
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
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		put_section(image, &headers->sections[i + 2], (size_t)(name - headers->names), SHT_PROGBITS,
			    (size_t)(file->sections[i].data - file->bytes), MAX(file->sections[i].size, 1));
		name = stpcpy(name, section_names[i]) + 1;
	}
}

void debug_file_prepare(struct debug_file *file, struct image *image, const char *suffix)
{
	uint64_t size = sizeof(struct headers), offsets[DEBUG_SECTION_COUNT];
	*file = (struct debug_file){ image };
	if (!image)
		return;
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		char name[NAMES_SIZE];
		snprintf(name, sizeof name, "%s%s", section_names[i], suffix);
		file->sources[i] = image_find_section(image, name);
		file->sections[i].size = file->sources[i] ? image_section_size(image, file->sources[i]) : 0;
		offsets[i] = size;
		/* The zeros between sections end a string that the file left open. */
		size = round_up(size + file->sections[i].size + 1, 8);
	}
	file->size = (size_t)size;
	if (size > SIZE_MAX / 2 || !(file->bytes = with_huge_pages(calloc(1, file->size)))) {
		*file = (struct debug_file){ image };
		return;
	}
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		file->sections[i].data = file->bytes + offsets[i];
	write_headers(file);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* libdw's handler takes no context, and must not return. */
static _Thread_local jmp_buf *way_out;

static __attribute__((noreturn)) void leave_libdw(void)
{
	longjmp(*way_out, 1);
}

bool guard_dwarf(bool (*work)(void *context), void *context)
{
	jmp_buf here, *outer = way_out;
	way_out = &here;
	dwarf_errno();
	errno = 0;
	if (setjmp(here)) {
		way_out = outer;
		return false;
	}
	bool worked = work(context);
	way_out = outer;
	/* Other allocations just make a call fail, as if there were nothing to find. */
	return worked && !(errno == ENOMEM && dwarf_errno());
}

/* libdw takes the one or the other, by its version. */
static bool show_part(Elf_Scn *section, struct span part)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
	for (size_t i = 0; i < COUNT_OF(views) && views[0] && views[1]; i++) {
		views[i]->d_buf = (void *)part.data;
		views[i]->d_size = part.size;
	}
	return views[0] && views[1];
}

Dwarf *debug_file_open(const struct debug_file *file, const struct span parts[DEBUG_SECTION_COUNT])
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	pthread_once(&started, start_libelf);
	Elf *elf = file->bytes ? elf_memory((char *)file->bytes, file->size) : NULL;
	bool shown = elf;
	for (size_t i = 0; shown && i < DEBUG_SECTION_COUNT; i++)
		shown = show_part(elf_getscn(elf, i + 2), parts[i]);
	/* libdw refuses a file that has only strings, as dwz may make. */
	if (shown && !parts[DEBUG_INFO].size && !parts[DEBUG_LINE].size && parts[DEBUG_STR].size)
		shown = show_part(elf_getscn(elf, DEBUG_LINE + 2), (struct span){ parts[DEBUG_LINE].data, 1 });
	Dwarf *dwarf = shown ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	if (dwarf)
		dwarf_new_oom_handler(dwarf, leave_libdw);
	else
		elf_end(elf);
	return dwarf;
}

void debug_file_close(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	dwarf_end(dwarf);
	elf_end(elf);
}
