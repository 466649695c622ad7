#include "symbols/elf/image.h"

#include <limits.h>
#include <stdio.h>

static size_t symbol_entry_size(const struct image *image)
{
	return image->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

const struct image_section *image_section_of_type(const struct image *image, uint32_t type)
{
	for (uint32_t i = 0; i < image->section_count; i++)
		if (image->sections[i].type == type)
			return &image->sections[i];
	return NULL;
}

struct image_symbols image_read_symbols(struct image *image, uint32_t type, bool keep_names)
{
	const struct image_section *section = image_section_of_type(image, type);
	const struct image_section *names = section ? image_section_at(image, section->link) : NULL;
	struct image_symbols symbols = { .image = image };
	symbols.entries = image_borrow_section(image, section, &symbols.own_entries);
	symbols.names =
		keep_names ? image_section_bytes(image, names) : image_borrow_section(image, names, &symbols.own_names);
	symbols.count = symbols.entries.size / symbol_entry_size(image);
	return symbols;
}

struct image_symbols image_symbols(struct image *image, uint32_t type)
{
	/* Once the image keeps the entries, there is no copy to free. */
	image_section_bytes(image, image_section_of_type(image, type));
	return image_read_symbols(image, type, true);
}

void image_symbols_free(struct image_symbols *symbols)
{
	free(symbols->own_entries.data);
	free(symbols->own_names.data);
}

struct image_symbol image_symbol_at(const struct image_symbols *symbols, size_t index)
{
	const struct image *image = symbols->image;
	struct cursor in = image_cursor(image, symbols->entries);
	cursor_seek(&in, (uint64_t)index * symbol_entry_size(image));
	struct image_symbol symbol = { .name = section_string(symbols->names, cursor_u32(&in)) };
	if (!image->wide) {
		symbol.address = cursor_u32(&in);
		symbol.size = cursor_u32(&in);
	}
	uint8_t info = cursor_u8(&in);
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	symbol.other = cursor_u8(&in);
	symbol.section = cursor_u16(&in);
	if (image->wide) {
		symbol.address = cursor_u64(&in);
		symbol.size = cursor_u64(&in);
	}
	if (image->type == ET_REL && image_section_at(image, symbol.section))
		symbol.address += image->sections[symbol.section].address;
	return symbol;
}

bool image_find_symbol(struct image *image, const char *name, struct image_symbol *found)
{
	static const uint32_t types[] = { SHT_SYMTAB, SHT_DYNSYM };
	for (size_t table = 0; table < COUNT_OF(types); table++) {
		struct image_symbols symbols = image_symbols(image, types[table]);
		for (size_t i = 0; i < symbols.count; i++) {
			*found = image_symbol_at(&symbols, i);
			if (found->section != SHN_UNDEF && same_text(found->name, name))
				return true;
		}
	}
	return false;
}

bool image_next_relocation(const struct image *image, const struct image_section *section, struct cursor *in,
			   struct image_relocation *relocation)
{
	relocation->place = image_word(image, in);
	uint64_t info = image_word(image, in);
	relocation->addend = section->type == SHT_RELA ? image_word(image, in) : 0;
	relocation->symbol = (uint32_t)(image->wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
	relocation->type = (uint32_t)(image->wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
	return !cursor_overran(in);
}

const char *image_debug_link(struct image *image, uint32_t *crc)
{
	struct cursor in = image_cursor(image, image_section_bytes(image, image_find_section(image, ".gnu_debuglink")));
	const char *name = cursor_cstring(&in);
	cursor_seek(&in, round_up(cursor_position(&in), 4));
	*crc = cursor_u32(&in);
	return cursor_overran(&in) ? NULL : name;
}

struct image *image_open_debug_file_beside(struct image *image, const char *path, struct notes *notes)
{
	static const char *const folders[] = { "", "/.debug" };
	uint32_t crc;
	const char *name = image->build_id.size ? image_debug_link(image, &crc) : NULL;
	for (size_t i = 0; name && i < COUNT_OF(folders); i++) {
		char whole[PATH_MAX];
		snprintf(whole, sizeof whole, "%.*s%s/%s", directory_length(path), path, folders[i], name);
		struct image *debug = image_open_held(whole, notes);
		if (debug && build_id_equal(&debug->build_id, &image->build_id))
			return debug;
		image_close(debug);
	}
	return NULL;
}

bool image_holds_code(const struct image *image)
{
	for (uint32_t i = 0; i < image->section_count; i++)
		if (image->sections[i].flags & SHF_EXECINSTR && image->sections[i].type == SHT_NOBITS &&
		    image->sections[i].size > 1)
			return false;
	return true;
}
