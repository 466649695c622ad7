/* A kernel module is not linked yet, so its code does not say what it calls or addresses. This links a copy. */
#include "arch/decoder.h"
#include "types/link/linkage.h"

/* Code stays at its file offsets, and the imported functions follow it. All else is within reach of 32 bits. */
enum {
	DATA_BIAS = 0x20000000,
	FIRST_IMPORT = 0x40000000,
	IMPORT_SPAN = 0x8000,
	MOST_IMPORTS = (INT32_MAX - FIRST_IMPORT) / IMPORT_SPAN,
	STUB_SIZE = 4,
	PAGE = 4096,
};

enum origin { FROM_ZERO, FROM_PLACE, FROM_CALL, FROM_PAGE, FROM_TOC };

/* Some bits of the distance go into a word. A type may have several rows. */
static const struct field {
	uint16_t machine, type;
	enum origin origin;
	uint8_t width, first, count, position;
	bool rounds; /* so that the signed lower half can be added */
} fields[] = {
	{ EM_X86_64, R_X86_64_64, FROM_ZERO, 8, 0, 64 },
	{ EM_X86_64, R_X86_64_32, FROM_ZERO, 4, 0, 32 },
	{ EM_X86_64, R_X86_64_32S, FROM_ZERO, 4, 0, 32 },
	{ EM_X86_64, R_X86_64_PC32, FROM_PLACE, 4, 0, 32 },
	{ EM_X86_64, R_X86_64_PLT32, FROM_CALL, 4, 0, 32 },
	{ EM_AARCH64, R_AARCH64_CALL26, FROM_CALL, 4, 2, 26 },
	{ EM_AARCH64, R_AARCH64_JUMP26, FROM_CALL, 4, 2, 26 },
	{ EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21, FROM_PAGE, 4, 12, 2, 29 },
	{ EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21, FROM_PAGE, 4, 14, 19, 5 },
	{ EM_AARCH64, R_AARCH64_ADD_ABS_LO12_NC, FROM_ZERO, 4, 0, 12, 10 },
	{ EM_AARCH64, R_AARCH64_LDST8_ABS_LO12_NC, FROM_ZERO, 4, 0, 12, 10 },
	{ EM_AARCH64, R_AARCH64_LDST16_ABS_LO12_NC, FROM_ZERO, 4, 1, 11, 10 },
	{ EM_AARCH64, R_AARCH64_LDST32_ABS_LO12_NC, FROM_ZERO, 4, 2, 10, 10 },
	{ EM_AARCH64, R_AARCH64_LDST64_ABS_LO12_NC, FROM_ZERO, 4, 3, 9, 10 },
	{ EM_AARCH64, R_AARCH64_LDST128_ABS_LO12_NC, FROM_ZERO, 4, 4, 8, 10 },
	{ EM_PPC64, R_PPC64_ADDR64, FROM_ZERO, 8, 0, 64 },
	{ EM_PPC64, R_PPC64_REL24, FROM_CALL, 4, 2, 24, 2 },
	{ EM_PPC64, R_PPC64_REL16_HA, FROM_PLACE, 2, 16, 16, 0, true },
	{ EM_PPC64, R_PPC64_REL16_LO, FROM_PLACE, 2, 0, 16 },
	{ EM_PPC64, R_PPC64_TOC16_HA, FROM_TOC, 2, 16, 16, 0, true },
	{ EM_PPC64, R_PPC64_TOC16_LO, FROM_TOC, 2, 0, 16 },
	{ EM_PPC64, R_PPC64_TOC16_LO_DS, FROM_TOC, 2, 2, 14, 2 },
};

/* Only global symbols can be imports, and they come last. */
static uint32_t first_global(const struct linkage *linkage)
{
	const struct image_section *table = image_section_of_type(linkage->image, SHT_SYMTAB);
	return table ? table->info : 0;
}

static uint64_t first_stub(const struct linkage *linkage)
{
	return round_up(linkage->linked.size + 1, PAGE);
}

static uint64_t address_of(const struct linkage *linkage, const struct image_symbols *symbols, uint32_t index,
			   bool is_called)
{
	struct image_symbol symbol = image_symbol_at(symbols, index);
	const struct image_section *section = image_section_at(linkage->image, symbol.section);
	if (section)
		return symbol.address + (section->flags & SHF_EXECINSTR ? 0 : DATA_BIAS);
	if (same_text(symbol.name, ".TOC."))
		return linkage->toc;
	uint64_t import = MIN(index - first_global(linkage), (uint32_t)MOST_IMPORTS);
	return is_called ? first_stub(linkage) + import * STUB_SIZE : FIRST_IMPORT + import * IMPORT_SPAN;
}

static void fill_field(const struct linkage *linkage, const struct field *field, uint64_t place, uint64_t target)
{
	const uint64_t origins[] = {
		[FROM_PLACE] = place, [FROM_CALL] = place, [FROM_PAGE] = place - place % PAGE, [FROM_TOC] = linkage->toc
	};
	uint64_t distance = target - origins[field->origin] + (field->rounds ? BIT(15) : 0);
	uint64_t mask = low_bits(field->count) << field->position, bits = distance >> field->first << field->position;
	if (place >= linkage->linked.size || field->width > linkage->linked.size - place)
		return;
	for (uint32_t i = 0; i < field->width; i++) {
		uint8_t *byte = &linkage->linked.data[place + (linkage->image->big_endian ? field->width - 1 - i : i)];
		*byte = (uint8_t)((*byte & ~(mask >> 8 * i)) | (bits & mask) >> 8 * i);
	}
}

static bool is_needed(const struct image_section *section)
{
	return section && section->type != SHT_NOBITS && section->flags & SHF_ALLOC &&
	       (section->flags & SHF_EXECINSTR || same_text(section->name, ".toc")) &&
	       MAX(section->address, section->size) < DATA_BIAS / 2;
}

static void relocate(const struct linkage *linkage, const struct image_section *table, uint64_t start)
{
	struct image *image = linkage->image;
	struct image_symbols symbols = image_symbols(image, SHT_SYMTAB);
	struct cursor in = image_cursor(image, image_section_bytes(image, table));
	for (struct image_relocation entry; image_next_relocation(image, table, &in, &entry);)
		for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
			if (field->machine == image->machine && field->type == entry.type)
				fill_field(linkage, field, start + entry.place,
					   address_of(linkage, &symbols, entry.symbol, field->origin == FROM_CALL) +
						   entry.addend);
}

bool link_module(struct linkage *linkage)
{
	struct image *image = linkage->image;
	const struct image_section *end = image->sections + image->section_count;
	linkage->data_bias = linkage->toc = DATA_BIAS;
	for (const struct image_section *section = image->sections; section < end; section++)
		if (is_needed(section))
			linkage->linked.size = MAX(linkage->linked.size, (size_t)(section->address + section->size));
	if (!(linkage->linked.data = calloc(1, linkage->linked.size + 1)))
		return false;
	for (const struct image_section *section = image->sections; section < end; section++)
		if (is_needed(section))
			image_copy_section(image, section, linkage->linked.data + section->address,
					   (size_t)section->size);
	for (const struct image_section *table = image->sections; table < end; table++)
		if (table->type == SHT_RELA && is_needed(image_section_at(image, table->info)))
			relocate(linkage, table, image->sections[table->info].address);
	return true;
}

static const char *import_name(const struct linkage *linkage, uint64_t import)
{
	if (!linkage->linked.data || import >= MOST_IMPORTS)
		return NULL;
	struct image_symbols symbols = image_symbols(linkage->image, SHT_SYMTAB);
	size_t index = first_global(linkage) + (size_t)import;
	return index < symbols.count ? image_symbol_at(&symbols, index).name : NULL;
}

const char *module_import(const struct linkage *linkage, uint64_t address, uint64_t *start)
{
	*start = address - address % IMPORT_SPAN;
	return import_name(linkage, (address - FIRST_IMPORT) / IMPORT_SPAN);
}

const char *module_callee(const struct linkage *linkage, uint64_t address)
{
	return import_name(linkage, (address - first_stub(linkage)) / STUB_SIZE);
}

uint64_t module_import_address(const struct linkage *linkage, const char *name)
{
	const char *import;
	for (uint64_t i = 0; (import = import_name(linkage, i)); i++)
		if (same_text(import, name))
			return FIRST_IMPORT + i * IMPORT_SPAN;
	return 0;
}
