#include "types/link/linkage.h"

#include "symbols/binary.h"

enum { WORD = 8, POWERPC_TOC_BIAS = 0x8000, POWERPC_THREAD_BIAS = 0x7000, POWERPC_BLOCK_BIAS = 0x8000 };

static const struct {
	uint16_t machine;
	uint32_t type;
	enum entry_kind kind;
} relocation_kinds[] = {
	{ EM_X86_64, R_X86_64_RELATIVE, ENTRY_ADDRESS },
	{ EM_X86_64, R_X86_64_GLOB_DAT, ENTRY_ADDRESS },
	{ EM_X86_64, R_X86_64_TPOFF64, ENTRY_NUMBER },
	{ EM_X86_64, R_X86_64_DTPMOD64, ENTRY_THREAD_ARGUMENT },
	{ EM_X86_64, R_X86_64_DTPOFF64, ENTRY_BLOCK_OFFSET },
	{ EM_X86_64, R_X86_64_TLSDESC, ENTRY_THREAD_DESCRIPTOR },
	{ EM_AARCH64, R_AARCH64_RELATIVE, ENTRY_ADDRESS },
	{ EM_AARCH64, R_AARCH64_GLOB_DAT, ENTRY_ADDRESS },
	{ EM_AARCH64, R_AARCH64_TLS_TPREL, ENTRY_NUMBER },
	{ EM_AARCH64, R_AARCH64_TLS_DTPMOD, ENTRY_THREAD_ARGUMENT },
	{ EM_AARCH64, R_AARCH64_TLS_DTPREL, ENTRY_BLOCK_OFFSET },
	{ EM_AARCH64, R_AARCH64_TLSDESC, ENTRY_THREAD_DESCRIPTOR },
	{ EM_PPC64, R_PPC64_RELATIVE, ENTRY_ADDRESS },
	{ EM_PPC64, R_PPC64_GLOB_DAT, ENTRY_ADDRESS },
	{ EM_PPC64, R_PPC64_ADDR64, ENTRY_ADDRESS },
	{ EM_PPC64, R_PPC64_TPREL64, ENTRY_NUMBER },
	{ EM_PPC64, R_PPC64_DTPMOD64, ENTRY_THREAD_ARGUMENT },
	{ EM_PPC64, R_PPC64_DTPREL64, ENTRY_BLOCK_OFFSET },
};

static bool section_holds(const struct image_section *section, uint64_t address)
{
	return section && address - section->address < section->size;
}

bool linkage_in_table(const struct linkage *linkage, uint64_t address)
{
	for (size_t i = 0; i < COUNT_OF(linkage->tables); i++)
		if (section_holds(linkage->tables[i], address - linkage->data_bias))
			return true;
	return false;
}

/* An x86 kernel may have its per-CPU variables at address 0. */
static bool lies_in_section(const struct linkage *linkage, uint64_t address, uint64_t flags)
{
	const struct image *image = linkage->image;
	for (const struct image_section *section = image->sections;
	     section && section < image->sections + image->section_count; section++)
		if ((section->flags & flags) == flags && section->address &&
		    section_holds(section, address - linkage->data_bias))
			return true;
	return false;
}

bool linkage_is_writable(const struct linkage *linkage, uint64_t address)
{
	return lies_in_section(linkage, address, SHF_ALLOC | SHF_WRITE);
}

bool linkage_is_loaded(const struct linkage *linkage, uint64_t address)
{
	return lies_in_section(linkage, address, SHF_ALLOC);
}

/* A library's block is given the place that a program's has; only differences matter. */
static uint64_t thread_bias(const struct image *image)
{
	enum { ARM64_CONTROL_BLOCK = 16 };
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct image_segment *segment = &image->segments[i];
		if (segment->type != PT_TLS)
			continue;
		uint64_t alignment = 1;
		for (uint32_t j = 0; j < image->section_count; j++)
			if (image->sections[j].flags & SHF_TLS)
				alignment = MAX(alignment, image->sections[j].alignment);
		return image->machine == EM_PPC64     ? -(uint64_t)POWERPC_THREAD_BIAS
		       : image->machine == EM_AARCH64 ? round_up(ARM64_CONTROL_BLOCK, alignment)
						      : -round_up(segment->memory_size, alignment);
	}
	return 0;
}

static enum entry_kind kind_of_relocation(uint16_t machine, uint32_t type)
{
	for (size_t i = 0; i < COUNT_OF(relocation_kinds); i++)
		if (relocation_kinds[i].machine == machine && relocation_kinds[i].type == type)
			return relocation_kinds[i].kind;
	return ENTRY_UNKNOWN;
}

static bool read_relocations(struct linkage *linkage, const struct image_section *section)
{
	struct image *image = linkage->image;
	struct image_symbols symbols = image_symbols(image, SHT_DYNSYM);
	struct cursor in = image_cursor(image, image_section_bytes(image, section));
	for (struct image_relocation relocation; image_next_relocation(image, section, &in, &relocation);) {
		if (!linkage_in_table(linkage, relocation.place))
			continue;
		struct image_symbol symbol = image_symbol_at(&symbols, relocation.symbol);
		bool defined = !relocation.symbol || symbol.section != SHN_UNDEF;
		union table_value *kind = table_put(&linkage->kinds, relocation.place, 0);
		union table_value *value = table_put(&linkage->values, relocation.place, 0);
		if (!kind || !value)
			return false;
		enum entry_kind meant = kind_of_relocation(image->machine, relocation.type);
		bool imports = meant == ENTRY_ADDRESS && !relocation.addend;
		kind->number = 1 + (defined ? meant : imports ? ENTRY_IMPORT : ENTRY_UNKNOWN);
		value->number =
			defined ? relocation.addend + (relocation.symbol ? symbol.address : 0) : relocation.symbol;
	}
	return true;
}

void linkage_of_memory(struct linkage *linkage, struct object *object, struct image *memory, uint64_t start)
{
	*linkage = (struct linkage){ object,	      memory,	    .is_kernel = true, .in_memory = true,
				     .shift = -start, .fixed = true };
	find_cpu_offsets(linkage);
}

bool linkage_read(struct linkage *linkage, struct object *object, struct image *image)
{
	*linkage = (struct linkage){
		.object = object,
		.image = image,
		.is_kernel = is_kernel_code(object),
		.fixed = image->type == ET_EXEC || is_kernel_code(object),
		.thread_bias = thread_bias(image),
		.tables = { image_find_section(image, ".got"), image_find_section(image, ".toc"),
			    image_find_section(image, ".got.plt") },
	};
	if (image->type == ET_REL && !link_module(linkage))
		return false;
	if (linkage->is_kernel && object_from_elf_address(object, 0, &linkage->shift))
		find_cpu_offsets(linkage);
	struct image_symbol toc;
	if (image->machine == EM_PPC64 && image_find_symbol(image, ".TOC.", &toc))
		linkage->toc = toc.address;
	else if (linkage->tables[0] && !linkage->toc)
		linkage->toc = linkage->tables[0]->address + POWERPC_TOC_BIAS;
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct image_section *section = &image->sections[i];
		if (section->type == SHT_RELA && section->flags & SHF_ALLOC && !read_relocations(linkage, section))
			return false;
	}
	return true;
}

bool linkage_address(const struct linkage *linkage, uint64_t in_object, uint64_t *address)
{
	*address = in_object - linkage->shift;
	return linkage->in_memory || object_to_elf_address(linkage->object, in_object, address);
}

static struct span bytes_at(const struct linkage *linkage, uint64_t address)
{
	struct cursor in = cursor_over(blob_span(linkage->linked), false);
	cursor_skip(&in, address);
	return linkage->linked.data ? cursor_bytes(&in, cursor_left(&in)) : image_bytes_at(linkage->image, address);
}

struct span linkage_code(const struct linkage *linkage, uint64_t address, uint64_t size, struct arena *arena)
{
	enum { LARGEST_COPY = 1 << 20 };
	if (!linkage->in_memory) {
		struct span bytes = bytes_at(linkage, address);
		return (struct span){ bytes.data, (size_t)MIN(bytes.size, size) };
	}
	uint8_t *copy = size <= LARGEST_COPY ? arena_alloc(arena, (size_t)size) : NULL;
	return (struct span){ copy,
			      copy && image_peek(linkage->image, address, copy, (size_t)size) ? (size_t)size : 0 };
}

static uint64_t stored_word(const struct linkage *linkage, uint64_t address)
{
	struct cursor in = image_cursor(linkage->image, bytes_at(linkage, address - linkage->data_bias));
	return cursor_u64(&in);
}

/* The offset in the block that __tls_get_addr() is asked for. */
static uint64_t block_offset(const struct linkage *linkage, uint64_t address)
{
	if (table_get(&linkage->kinds, address, 0).number)
		return table_get(&linkage->values, address, 0).number;
	return stored_word(linkage, address) + (linkage->image->machine == EM_PPC64 ? POWERPC_BLOCK_BIAS : 0);
}

struct table_entry linkage_entry(const struct linkage *linkage, uint64_t address)
{
	if (!linkage_in_table(linkage, address))
		return (struct table_entry){ ENTRY_UNKNOWN };
	uint64_t kind = table_get(&linkage->kinds, address, 0).number;
	if (!kind) {
		uint64_t word = stored_word(linkage, address);
		return (struct table_entry){ linkage_is_writable(linkage, word) ? ENTRY_ADDRESS : ENTRY_NUMBER, word };
	}
	struct table_entry entry = { (enum entry_kind)(kind - 1), table_get(&linkage->values, address, 0).number };
	if (entry.kind == ENTRY_THREAD_ARGUMENT)
		entry.value = block_offset(linkage, address + WORD);
	if (entry.kind != ENTRY_ADDRESS && entry.kind != ENTRY_IMPORT)
		entry.value += linkage->thread_bias;
	return entry;
}

const char *linkage_import(const struct linkage *linkage, uint64_t address)
{
	struct table_entry entry = linkage_entry(linkage, address);
	if (entry.kind != ENTRY_IMPORT)
		return NULL;
	struct image_symbols symbols = image_symbols(linkage->image, SHT_DYNSYM);
	return image_symbol_at(&symbols, (size_t)entry.value).name;
}

void linkage_free(struct linkage *linkage)
{
	table_free(&linkage->kinds);
	table_free(&linkage->values);
	free(linkage->linked.data);
}
