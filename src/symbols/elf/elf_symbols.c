/* Which entries of an ELF file's tables count as symbols, by perf's rules. */
#include "symbols/store.h"

struct table_reader {
	struct object *object;
	struct image *image;
	const struct image_section *descriptors; /* .opd, in the runtime image */
};

/* They mark where code and data alternate. */
static bool is_mapping_symbol(uint16_t machine, const char *name)
{
	if (name[0] != '$' || !name[1])
		return false;
	if (machine == EM_ARM || machine == EM_AARCH64)
		return strchr("adtx", name[1]) && (!name[2] || name[2] == '.');
	return machine == EM_RISCV && strchr("dx", name[1]);
}

static bool is_wanted(const struct image *image, const struct image_symbol *symbol)
{
	const struct image_section *section = image_section_at(image, symbol->section);
	if (!section || symbol->section >= SHN_LORESERVE || !(section->flags & SHF_ALLOC))
		return false;
	if (symbol->type != STT_NOTYPE)
		return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || symbol->type == STT_OBJECT;
	uint8_t visibility = ELF64_ST_VISIBILITY(symbol->other);
	return visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
	       !is_mapping_symbol(image->machine, symbol->name) &&
	       (strstr(section->name, "text") || strstr(section->name, "data"));
}

static uint64_t code_address(const struct table_reader *reader, const struct image_symbol *symbol)
{
	if (reader->image->machine == EM_ARM && symbol->type != STT_OBJECT && symbol->type != STT_NOTYPE)
		return symbol->address & ~BIT(0); /* the bit says Thumb */
	if (reader->descriptors && symbol->address - reader->descriptors->address < reader->descriptors->size) {
		struct image *runtime = object_runtime_image(reader->object);
		struct cursor in = image_cursor(runtime, image_bytes_at(runtime, symbol->address));
		return cursor_u64(&in);
	}
	return symbol->address;
}

/* Only the first run of a module's code sections lies in memory as it does in the file. */
static uint64_t module_text_end(const struct image *image)
{
	uint64_t end = 0;
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct image_section *section = &image->sections[i];
		if (!(section->flags & SHF_EXECINSTR) || (!end && !same_text(section->name, ".text")))
			continue;
		if (starts_with(section->name, ".init") || starts_with(section->name, ".exit") ||
		    (end && section->address > round_up(end, MAX(section->alignment, 1))))
			break;
		end = section->address + section->size;
	}
	return end;
}

static uint8_t rank_of(const struct image_symbol *symbol)
{
	return (symbol->type != STT_NOTYPE ? RANK_TYPED : 0) | (symbol->binding != STB_WEAK ? RANK_NOT_WEAK : 0) |
	       (symbol->binding == STB_GLOBAL ? RANK_GLOBAL : 0);
}

static bool add_table(struct object *object, struct image *image, uint32_t type)
{
	struct table_reader reader = { .object = object, .image = image };
	struct image *runtime = object_runtime_image(object);
	if (runtime && runtime->machine == EM_PPC64 && runtime->type != ET_REL)
		reader.descriptors = image_find_section(runtime, ".opd");
	uint64_t limit =
		object->kind == OBJECT_MODULE ? module_text_end(image) + object_images(object)->shift : UINT64_MAX;

	struct symbol_table *table = &object->contents->symbols;
	AUTO(image_symbols_free) struct image_symbols symbols = image_read_symbols(image, type, true);
	if (!vec_reserve(&table->entries, table->entries.count + symbols.count))
		return false;
	for (size_t i = 0; i < symbols.count; i++) {
		struct image_symbol symbol = image_symbol_at(&symbols, i);
		struct symbol_entry entry = { .name = symbol.name,
					      .rank = rank_of(&symbol),
					      .origin = type == SHT_DYNSYM };
		if (symbol.type == STT_FILE &&
		    !vec_append(&table->sources, (struct symbol_source){ (uint32_t)table->entries.count, symbol.name }))
			return false;
		/* An unnamed one points at the first string. Looking at each name would miss the cache. */
		if (symbol.name == (const char *)symbols.names.data || !is_wanted(image, &symbol) ||
		    !object_from_elf_address(object, code_address(&reader, &symbol), &entry.start) ||
		    entry.start >= limit)
			continue;
		entry.end = entry.start + symbol.size;
		if (!symbol_table_add(table, entry))
			return false;
	}
	return true;
}

static uint64_t count_globals(const struct image *image, uint32_t type)
{
	const struct image_section *table = image_section_of_type(image, type);
	return table && table->entry_size ? table->size / table->entry_size - table->info : 0;
}

/* .symtab repeats .dynsym, unless it was thinned out or has versions appended to its names. */
static bool lists_exports(const struct image *image)
{
	return !image_section_of_type(image, SHT_GNU_verdef) &&
	       count_globals(image, SHT_SYMTAB) >= count_globals(image, SHT_DYNSYM);
}

bool read_elf_symbols(struct object *object)
{
	const struct object_images *images = object_images(object);
	struct symbol_table *table = &object->contents->symbols;
	if (load_indexed_elf_symbols(object))
		return true;
	table->demangler = object_demangler(object);
	if (images->symbols && !add_table(object, images->symbols, SHT_SYMTAB))
		return false;
	/* A separate debug file stands alone, but MiniDebugInfo leaves out what the binary exports. */
	struct image *dynamic = images->symbols && !images->mini ? images->symbols : images->runtime;
	if (dynamic && !lists_exports(dynamic) && !add_table(object, dynamic, SHT_DYNSYM))
		return false;
	if (!images->symbols && !add_go_symbols(object))
		return false;
	if (table->entries.count && images->runtime && object->kind == OBJECT_FILE &&
	    !add_plt_symbols(object, images->runtime))
		return false;
	/* The kernel's labels stay, so that its names are the same as from kallsyms. */
	return symbol_table_finish(table, is_kernel_code(object) ? INNERMOST_WINS : FUNCTIONS_WIN);
}
