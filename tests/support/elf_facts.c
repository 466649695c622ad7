#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "support/builder.h"

enum { PAGE = 4096 };

static Elf *open_elf(const char *path)
{
	struct span bytes = read_bytes(path);
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory((char *)bytes.data, bytes.size);
	assert_non_null(elf);
	return elf;
}

static void close_elf(Elf **elf)
{
	elf_end(*elf);
}

struct build_id elf_file_build_id(const char *path)
{
	AUTO(close_elf) Elf *elf = open_elf(path);
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	return size > 0 ? build_id_from((struct span){ bytes, (size_t)size }) : (struct build_id){ 0 };
}

uint64_t elf_symbol_address(const char *path, const char *name)
{
	AUTO(close_elf) Elf *elf = open_elf(path);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			if (symbol.st_shndx && same_text(elf_strptr(elf, header.sh_link, symbol.st_name), name))
				return symbol.st_value;
		}
	}
	fail_msg("%s has no symbol %s", path, name);
	return 0;
}

void build_program(struct builder *builder, int32_t pid, const char *path, uint64_t bias)
{
	AUTO(close_elf) Elf *elf = open_elf(path);
	struct build_id id = elf_file_build_id(path);
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		uint64_t slack = segment.p_vaddr % PAGE;
		build_mmap(builder, .pid = pid, .start = bias + segment.p_vaddr - slack,
			   .length = round_up(slack + segment.p_memsz, PAGE), .file_offset = segment.p_offset - slack,
			   .build_id = id, .path = path,
			   .protection = MAP_PROT_READ | (segment.p_flags & PF_W ? MAP_PROT_WRITE : 0) |
					 (segment.p_flags & PF_X ? MAP_PROT_EXEC : 0));
	}
}
