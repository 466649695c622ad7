/* Names for the stubs through which a binary calls other binaries, which no symbol table lists. */
#include <inttypes.h>

#include "symbols/store.h"

struct plt {
	struct object *object;
	struct image *image;
	struct symbol_table *table;
	struct image_symbols imports;
};

struct relocations {
	struct image_relocation *items;
	size_t count, capacity;
};

struct plt_shape {
	uint64_t header_size, slot_size;
};

static bool is_x86(const struct image *image)
{
	return image->machine == EM_X86_64 || image->machine == EM_386;
}

static struct plt_shape shape_of(const struct image *image, const struct image_section *section)
{
	uint64_t size = section->entry_size;
	switch (image->machine) {
	case EM_ARM:
		return (struct plt_shape){ 20, 12 };
	case EM_AARCH64:
	case EM_RISCV:
	case EM_LOONGARCH:
		return (struct plt_shape){ 32, 16 };
	case EM_SPARC:
		return (struct plt_shape){ 48, 12 };
	case EM_SPARCV9:
		return (struct plt_shape){ 128, 32 };
	default:
		if (is_x86(image) && size != 8 && size != 16)
			size = section->alignment == 8 ? 8 : 16;
		return (struct plt_shape){ size, size };
	}
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct image_relocation *)a)->place, ((const struct image_relocation *)b)->place);
}

static bool read_relocations(struct image *image, const struct image_section *section, struct relocations *relocations)
{
	struct cursor in = image_cursor(image, image_section_bytes(image, section));
	for (struct image_relocation relocation; section && image_next_relocation(image, section, &in, &relocation);)
		if (!vec_append(relocations, relocation))
			return false;
	return true;
}

/* The name of the indirect function whose resolver is at this address, or "". */
static const char *resolver_name(const struct plt *plt, uint64_t address)
{
	const struct object_images *images = object_images(plt->object);
	uint64_t start;
	if (!image_address_to_offset(images->layout, address, &start))
		return "";
	return symbol_table_alias_at(plt->table, start);
}

static bool add_slot(struct plt *plt, uint64_t start, uint64_t size, const struct image_relocation *relocation)
{
	const char *name = relocation ? image_symbol_at(&plt->imports, relocation->symbol).name : "";
	if (!*name && relocation && plt->image->machine == EM_X86_64 && relocation->type == R_X86_64_IRELATIVE)
		name = resolver_name(plt, relocation->addend);
	struct arena *arena = &plt->object->contents->arena;
	name = *name ? arena_string(arena, name) : arena_printf(arena, "offset_0x%" PRIx64, start);
	return name && symbol_table_add(plt->table, (struct symbol_entry){ start, start + size, name, .rank = RANK_STUB,
									   .plt = true });
}

static bool add_header(struct plt *plt, const struct image_section *section, uint64_t size)
{
	return symbol_table_add(plt->table, (struct symbol_entry){ section->offset, section->offset + size, ".plt",
								   .rank = RANK_STUB });
}

/* The address of the GOT word that an x86-64 slot jumps through, or 0. */
static uint64_t jump_target(struct image *image, uint64_t address, uint64_t size)
{
	struct span code = image_bytes_at(image, address);
	const uint8_t *jump = code.size >= size && size ? memmem(code.data, (size_t)size, "\xff\x25", 2) : NULL;
	if (!jump)
		return 0;
	struct cursor in = image_cursor(image, code);
	cursor_skip(&in, (uint64_t)(jump - code.data) + 2);
	int64_t displacement = cursor_s32(&in);
	return address + cursor_position(&in) + (uint64_t)displacement;
}

/* The slots for functions whose addresses are taken as well, which have no relocations of their own. */
static bool add_got_slots(struct plt *plt)
{
	struct image *image = plt->image;
	const struct image_section *section = image_find_section(image, ".plt.got");
	if (!section || !section->entry_size || !image_section_size(image, section))
		return true;
	AUTO_VEC struct relocations relocations = { 0 };
	const struct image_section *table = image->machine == EM_X86_64 ? image_find_section(image, ".rela.dyn") : NULL;
	AUTO_BLOB struct blob copy = { 0 };
	struct cursor in = image_cursor(image, image_borrow_section(image, table, &copy));
	for (struct image_relocation relocation; table && image_next_relocation(image, table, &in, &relocation);)
		if (relocation.symbol && !vec_append(&relocations, relocation))
			return false;
	vec_sort(&relocations, compare_places);
	for (uint64_t at = 0; section->entry_size <= section->size - at; at += section->entry_size) {
		struct image_relocation key = { .place = jump_target(image, section->address + at,
								     section->entry_size) };
		const struct image_relocation *relocation =
			relocations.count
				? bsearch(&key, relocations.items, relocations.count, sizeof key, compare_places)
				: NULL;
		if (!add_slot(plt, section->offset + at, section->entry_size, relocation))
			return false;
	}
	return true;
}

static bool add_slots(struct plt *plt, const struct image_section *section, const struct relocations *relocations)
{
	struct plt_shape shape = shape_of(plt->image, section);
	const struct image_section *second = is_x86(plt->image) ? image_find_section(plt->image, ".plt.sec") : NULL;
	if (second)
		shape = (struct plt_shape){ section->size, shape_of(plt->image, second).slot_size };
	else if (relocations->count * shape.slot_size == section->size)
		shape.header_size = 0;
	if (shape.header_size && !add_header(plt, section, shape.header_size))
		return false;
	uint64_t start = second ? second->offset : section->offset + shape.header_size;
	for (size_t i = 0; shape.slot_size && i < relocations->count; i++)
		if (!add_slot(plt, start + i * shape.slot_size, shape.slot_size, &relocations->items[i]))
			return false;
	return true;
}

bool add_plt_symbols(struct object *object, struct image *runtime)
{
	const struct image_section *section = image_find_section(runtime, ".plt");
	if (!section || !(section->flags & SHF_EXECINSTR))
		return true;
	AUTO(image_symbols_free) struct image_symbols imports = image_read_symbols(runtime, SHT_DYNSYM, false);
	struct plt plt = { object, runtime, &object->contents->symbols, imports };
	const struct image_section *table = image_find_section(runtime, ".rela.plt");
	AUTO_VEC struct relocations relocations = { 0 };
	if (!read_relocations(runtime, table ? table : image_find_section(runtime, ".rel.plt"), &relocations))
		return false;
	if (is_x86(runtime))
		vec_sort(&relocations, compare_places);
	return add_slots(&plt, section, &relocations) && (!is_x86(runtime) || add_got_slots(&plt));
}
