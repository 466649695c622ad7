#include "export/inject/jit_elf.h"

#include <elf.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "export/inject/jit_dwarf.h"

enum section {
	NO_SECTION,
	TEXT,
	EH_FRAME,
	EH_FRAME_HDR,
	NOTE,
	SYMTAB,
	STRTAB,
	LINE,
	INFO,
	ABBREV,
	ARANGES,
	SHSTRTAB,
	SECTION_COUNT
};

static const struct {
	const char *name;
	uint32_t type, flags, alignment;
} kinds[SECTION_COUNT] = {
	[NO_SECTION] = { "" },
	[TEXT] = { ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16 },
	[EH_FRAME] = { ".eh_frame", SHT_PROGBITS, SHF_ALLOC, 8 },
	[EH_FRAME_HDR] = { ".eh_frame_hdr", SHT_PROGBITS, SHF_ALLOC, 1 },
	[NOTE] = { ".note.gnu.build-id", SHT_NOTE, 0, 4 },
	[SYMTAB] = { ".symtab", SHT_SYMTAB, 0, 8 },
	[STRTAB] = { ".strtab", SHT_STRTAB, 0, 1 },
	[LINE] = { ".debug_line", SHT_PROGBITS, 0, 1 },
	[INFO] = { ".debug_info", SHT_PROGBITS, 0, 1 },
	[ABBREV] = { ".debug_abbrev", SHT_PROGBITS, 0, 1 },
	[ARANGES] = { ".debug_aranges", SHT_PROGBITS, 0, 1 },
	[SHSTRTAB] = { ".shstrtab", SHT_STRTAB, 0, 1 },
};

struct elf_maker {
	struct packer *file;
	const struct jit_code *code;
	uint32_t word_size;
	struct {
		size_t offset, size; /* the offset is 0 if it is absent */
		uint32_t name, index;
	} sections[SECTION_COUNT];
	enum section open;
	uint32_t count;
};

/* Ends the section before. They start in the order of their kinds. */
static struct packer *start_section(struct elf_maker *maker, enum section section)
{
	size_t end = maker->file->out.size;
	if (maker->open)
		maker->sections[maker->open].size = end - maker->sections[maker->open].offset;
	pack_zeros(maker->file, round_up(end, section ? kinds[section].alignment : 8) - end);
	maker->open = section;
	if (section) {
		maker->sections[section].offset = maker->file->out.size;
		maker->sections[section].index = ++maker->count;
	}
	return maker->file;
}

static void pack_word(const struct elf_maker *maker, uint64_t value)
{
	pack_address(maker->file, value, maker->word_size);
}

static void pack_symbols(struct elf_maker *maker)
{
	struct packer *file = start_section(maker, SYMTAB);
	bool wide = maker->word_size == 8;
	pack_zeros(file, wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	pack_u32(file, 1);
	if (!wide) {
		pack_word(maker, JIT_TEXT_OFFSET);
		pack_word(maker, maker->code->bytes.size);
	}
	pack_u8(file, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC));
	pack_u8(file, STV_DEFAULT);
	pack_u16(file, (uint16_t)maker->sections[TEXT].index);
	if (wide) {
		pack_word(maker, JIT_TEXT_OFFSET);
		pack_word(maker, maker->code->bytes.size);
	}
	pack_u8(start_section(maker, STRTAB), 0);
	pack_cstring(file, maker->code->name);
}

static void pack_debug_sections(struct elf_maker *maker, uint64_t line_bias)
{
	const struct jit_unit unit = { maker->code, JIT_TEXT_OFFSET, line_bias, maker->word_size };
	if (!jit_unit_has_lines(&unit))
		return;
	pack_line_table(start_section(maker, LINE), &unit);
	pack_unit_info(start_section(maker, INFO), &unit);
	pack_unit_abbreviations(start_section(maker, ABBREV));
	pack_unit_ranges(start_section(maker, ARANGES), &unit);
}

static void pack_section_names(struct elf_maker *maker)
{
	struct packer *file = start_section(maker, SHSTRTAB);
	for (enum section section = 0; section < SECTION_COUNT; section++) {
		maker->sections[section].name = (uint32_t)(file->out.size - maker->sections[SHSTRTAB].offset);
		pack_cstring(file, kinds[section].name);
	}
}

static void pack_section_header(const struct elf_maker *maker, enum section section)
{
	bool is_symtab = section == SYMTAB;
	pack_u32(maker->file, maker->sections[section].name);
	pack_u32(maker->file, kinds[section].type);
	pack_word(maker, kinds[section].flags);
	pack_word(maker, kinds[section].flags & SHF_ALLOC ? maker->sections[section].offset : 0);
	pack_word(maker, maker->sections[section].offset);
	pack_word(maker, maker->sections[section].size);
	pack_u32(maker->file, is_symtab ? maker->sections[STRTAB].index : 0);
	pack_u32(maker->file, is_symtab);
	pack_word(maker, kinds[section].alignment);
	pack_word(maker, is_symtab ? maker->sections[SYMTAB].size / 2 : 0);
}

static void pack_file_header(const struct elf_maker *maker, size_t section_headers)
{
	struct packer *file = maker->file;
	bool wide = maker->word_size == 8;
	uint16_t size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	const uint8_t identity[EI_NIDENT] = { ELFMAG0,
					      ELFMAG1,
					      ELFMAG2,
					      ELFMAG3,
					      wide ? ELFCLASS64 : ELFCLASS32,
					      file->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
					      EV_CURRENT };
	pack_bytes(file, (struct span){ identity, sizeof identity });
	pack_u16(file, ET_DYN);
	pack_u16(file, maker->code->unwinding.elf_machine);
	pack_u32(file, EV_CURRENT);
	pack_word(maker, JIT_TEXT_OFFSET);
	pack_word(maker, size);
	pack_word(maker, section_headers);
	pack_u32(file, 0);
	pack_u16(file, size);
	pack_u16(file, wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	pack_u16(file, 1);
	pack_u16(file, wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	pack_u16(file, (uint16_t)(maker->count + 1));
	pack_u16(file, (uint16_t)maker->sections[SHSTRTAB].index);
}

static void pack_segment_header(const struct elf_maker *maker)
{
	bool wide = maker->word_size == 8;
	size_t size = maker->sections[NOTE].offset - JIT_TEXT_OFFSET;
	pack_u32(maker->file, PT_LOAD);
	if (wide)
		pack_u32(maker->file, PF_R | PF_X);
	for (int i = 0; i < 3; i++)
		pack_word(maker, JIT_TEXT_OFFSET);
	pack_word(maker, size);
	pack_word(maker, size);
	if (!wide)
		pack_u32(maker->file, PF_R | PF_X);
	pack_word(maker, 8);
}

/* Gives the place of the id, which is left zero. */
static size_t pack_build_id_note(struct packer *file, uint32_t id_size)
{
	pack_u32(file, sizeof ELF_NOTE_GNU);
	pack_u32(file, id_size);
	pack_u32(file, NT_GNU_BUILD_ID);
	pack_cstring(file, ELF_NOTE_GNU);
	pack_zeros(file, id_size);
	return file->out.size - id_size;
}

static bool has_unwind_table(const struct jit_code *code)
{
	return code->unwinding.bytes.size;
}

struct build_id pack_jit_elf(struct packer *file, const struct jit_code *code, uint64_t line_bias)
{
	uint16_t machine = code->unwinding.elf_machine;
	struct elf_maker maker = { file, code, machine == EM_386 || machine == EM_ARM || machine == EM_PPC ? 4 : 8 };
	XXH128_canonical_t hash;
	file->big_endian = code->unwinding.big_endian;
	pack_zeros(file, JIT_TEXT_OFFSET);
	pack_bytes(start_section(&maker, TEXT), code->bytes);
	if (has_unwind_table(code)) {
		pack_bytes(start_section(&maker, EH_FRAME), code->unwinding.bytes);
		pack_bytes(start_section(&maker, EH_FRAME_HDR), code->unwinding.header);
	}
	size_t id_place = pack_build_id_note(start_section(&maker, NOTE), sizeof hash);
	pack_symbols(&maker);
	pack_debug_sections(&maker, line_bias);
	pack_section_names(&maker);
	size_t section_headers = start_section(&maker, NO_SECTION)->out.size;
	for (enum section section = 0; section < SECTION_COUNT; section++)
		if (!section || maker.sections[section].offset)
			pack_section_header(&maker, section);
	if (file->out.failure)
		return (struct build_id){ 0 };

	size_t end = TAKE(file->out.size);
	pack_file_header(&maker, section_headers);
	pack_segment_header(&maker);
	file->out.size = end;
	XXH128_canonicalFromHash(&hash, XXH3_128bits(file->out.data, end));
	memcpy(file->out.data + id_place, &hash, sizeof hash);
	return build_id_from((struct span){ hash.digest, sizeof hash });
}

uint64_t jit_mapped_size(const struct jit_code *code)
{
	const struct jit_unwind_table *table = &code->unwinding;
	if (!has_unwind_table(code) || !table->is_mapped)
		return code->bytes.size;
	return round_up(code->bytes.size, 8) + table->bytes.size + table->header.size;
}

/*
 * V8 and LLVM add the size of an ELF header to their lines' addresses, for an old perf that needed it. Without that,
 * some code of a dump would have a line within its first bytes.
 */
uint64_t jit_line_bias(const struct object *dump)
{
	struct jit_code code;
	uint64_t least = UINT64_MAX;
	for (size_t number = 0; jitdump_code_at(dump, number, &code); number++)
		for (struct jit_line line = { 0 }; jit_code_next_line(&code, &line);)
			least = MIN(least, line.offset);
	return least == sizeof(Elf64_Ehdr) ? least : 0;
}
