/*
 * Names for the stubs through which a binary calls other binaries, which most symbol tables leave out. Linkers lay
 * them out in many ways, so a stub is named after the relocation of the word that it jumps through.
 */
#include <elf.h>
#include <inttypes.h>

#include "arch/stubs.h"
#include "symbols/store.h"

enum { POWERPC_TOC_BIAS = 0x8000 };

struct found_stub {
	struct stub stub;
	const struct image_section *section;
	bool is_bound;
	struct image_relocation relocation;
};

struct plt {
	struct object *object;
	struct image *image;
	VEC(struct found_stub) stubs;
	struct table slots; /* to a stub's place plus one */
};

static void plt_free(struct plt *plt)
{
	vec_free(&plt->stubs);
	table_free(&plt->slots);
}

/* Linkers disagree on where %ebx points, but the lowest word that a stub reaches is the first import's. */
static uint64_t i386_table_base(struct image *image)
{
	const struct image_section *stubs = image_find_section(image, ".plt.sec") ?: image_find_section(image, ".plt");
	const struct image_section *table = image_find_section(image, ".rel.plt");
	const struct image_section *got = image_find_section(image, ".got.plt") ?: image_find_section(image, ".got");
	const struct stub_code code = { EM_386, false, image_section_bytes(image, stubs), 0, got ? got->address : 0 };
	struct cursor in = image_cursor(image, image_section_bytes(image, table));
	uint64_t reached = UINT64_MAX, relocated = UINT64_MAX;
	struct stub stub;
	for (size_t offset = 0; next_stub(&code, &offset, &stub);)
		reached = MIN(reached, stub.slot);
	for (struct image_relocation relocation; table && image_next_relocation(image, table, &in, &relocation);)
		relocated = MIN(relocated, relocation.place);
	return code.table_base + (MAX(reached, relocated) == UINT64_MAX ? 0 : relocated - reached);
}

static uint64_t table_base(struct image *image)
{
	const struct image_section *got = image->machine == EM_PPC64 ? image_find_section(image, ".got") : NULL;
	return got ? got->address + POWERPC_TOC_BIAS : image->machine == EM_386 ? i386_table_base(image) : 0;
}

static bool find_stubs(struct plt *plt, const struct image_section *section)
{
	struct image *image = plt->image;
	if (!section || !(section->flags & SHF_EXECINSTR))
		return true;
	AUTO_BLOB struct blob copy = { 0 };
	const struct stub_code code = { image->machine, image->big_endian, image_borrow_section(image, section, &copy),
					section->address, table_base(image) };
	struct found_stub found = { .section = section };
	for (size_t offset = 0; next_stub(&code, &offset, &found.stub);) {
		union table_value *slot = table_put(&plt->slots, found.stub.slot, 0);
		if (!slot || !vec_append(&plt->stubs, found))
			return false;
		slot->number = slot->number ?: plt->stubs.count;
	}
	return true;
}

static void bind_by(struct plt *plt, const struct image_section *table)
{
	AUTO_BLOB struct blob copy = { 0 };
	struct cursor in = image_cursor(plt->image, image_borrow_section(plt->image, table, &copy));
	for (struct image_relocation relocation; table && image_next_relocation(plt->image, table, &in, &relocation);) {
		uint64_t place = table_get(&plt->slots, relocation.place, 0).number;
		if (place) {
			plt->stubs.items[place - 1].is_bound = true;
			plt->stubs.items[place - 1].relocation = relocation;
		}
	}
	/* Several stubs may share a word. */
	vec_each(found, &plt->stubs) {
		const struct found_stub *first =
			&plt->stubs.items[table_get(&plt->slots, found->stub.slot, 0).number - 1];
		found->is_bound = first->is_bound;
		found->relocation = first->relocation;
	}
}

/* The code that asks the dynamic linker for an import may look like a stub. */
static bool is_header(const struct plt *plt, const struct found_stub *found)
{
	return !found->is_bound && found == plt->stubs.items && same_text(found->section->name, ".plt");
}

/* The general relocations take megabytes in a large program, so they are read only if some stub needs them. */
static void bind_stubs(struct plt *plt)
{
	struct image *image = plt->image;
	bind_by(plt, image_find_section(image, ".rela.plt") ?: image_find_section(image, ".rel.plt"));
	vec_each(found, &plt->stubs) {
		if (!found->is_bound && !is_header(plt, found)) {
			bind_by(plt, image_find_section(image, ".rela.dyn") ?: image_find_section(image, ".rel.dyn"));
			return;
		}
	}
}

static bool add_symbol(const struct plt *plt, const struct image_section *section, struct symbol_entry entry)
{
	entry.start += section->offset - section->address;
	entry.end += section->offset - section->address;
	entry.rank = RANK_STUB;
	return entry.name && (entry.start >= entry.end || symbol_table_add(&plt->object->contents->symbols, entry));
}

static const char *name_of(const struct plt *plt, const struct image_symbols *imports, const struct found_stub *found)
{
	struct object_contents *contents = plt->object->contents;
	const char *name = image_symbol_at(imports, found->relocation.symbol).name;
	uint64_t resolver;
	/* An indirect function of the binary itself has its resolver's address for a name. */
	if (!*name && found->relocation.addend &&
	    image_address_to_offset(plt->image, found->relocation.addend, &resolver))
		name = symbol_table_alias_at(&contents->symbols, resolver);
	return *name ? arena_string(&contents->arena, name)
		     : arena_printf(&contents->arena, "offset_0x%" PRIx64,
				    found->stub.start - found->section->address + found->section->offset);
}

/* In a section of stubs each reaches to the next. Other code may follow the last, so it is as long as the one before.
 */
static uint64_t end_of(const struct plt *plt, const struct found_stub *found)
{
	uint64_t end = found->section->address + found->section->size;
	if (same_text(found->section->name, ".text"))
		return found->stub.end;
	if (found < &vec_last(&plt->stubs) && found[1].section == found->section)
		return found[1].stub.start;
	bool has_model = found > plt->stubs.items && found[-1].section == found->section && found[-1].is_bound;
	return has_model ? MIN(end, 2 * found->stub.start - found[-1].stub.start) : end;
}

static bool name_stubs(const struct plt *plt, const struct image_section *first_section)
{
	AUTO(image_symbols_free) struct image_symbols imports = image_read_symbols(plt->image, SHT_DYNSYM, false);
	uint64_t header_end = first_section ? first_section->address + first_section->size : 0;
	vec_each(found, &plt->stubs) {
		if (is_header(plt, found) || (!found->is_bound && same_text(found->section->name, ".text")))
			continue;
		if (found->section == first_section)
			header_end = MIN(header_end, found->stub.start);
		struct symbol_entry entry = { found->stub.start, end_of(plt, found), name_of(plt, &imports, found),
					      .plt = true };
		if (!add_symbol(plt, found->section, entry))
			return false;
	}
	return !first_section || !(first_section->flags & SHF_EXECINSTR) ||
	       add_symbol(plt, first_section, (struct symbol_entry){ first_section->address, header_end, ".plt" });
}

bool add_plt_symbols(struct object *object, struct image *runtime)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	AUTO(plt_free) struct plt plt = { object, runtime };
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (!find_stubs(&plt, image_find_section(runtime, sections[i])))
			return false;
	/* powerpc has its stubs among the functions, with names of their own until the binary is stripped. */
	if (runtime->machine == EM_PPC64 && !object_images(object)->symbols &&
	    !find_stubs(&plt, image_find_section(runtime, ".text")))
		return false;
	bind_stubs(&plt);
	return name_stubs(&plt, image_find_section(runtime, ".plt"));
}
