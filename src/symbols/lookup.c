/* Reads an object's files and symbols on first use, and answers lookups. */
#include "symbols/store.h"

struct notes *object_notes(const struct object *object)
{
	return object->contents->store->recording->notes;
}

const struct object_images *object_images(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (once_begin(&contents->images_once)) {
		locate_images(object, &contents->images);
		once_end(&contents->images_once);
	}
	return &contents->images;
}

struct image *object_runtime_image(struct object *object)
{
	return object_images(object)->runtime;
}

struct image *object_debug_image(struct object *object)
{
	return object_images(object)->debug;
}

bool object_to_elf_address(struct object *object, uint64_t address, uint64_t *elf_address)
{
	const struct object_images *images = object_images(object);
	*elf_address = address - images->shift;
	return images->layout &&
	       (is_kernel_code(object) || image_offset_to_address(images->layout, address, elf_address));
}

bool object_from_elf_address(struct object *object, uint64_t elf_address, uint64_t *address)
{
	const struct object_images *images = object_images(object);
	*address = elf_address + images->shift;
	return images->layout &&
	       (is_kernel_code(object) || image_address_to_offset(images->layout, elf_address, address));
}

static bool make_only_symbol(struct object *object)
{
	struct object_contents *contents = object->contents;
	struct symbol_entry entry = { .end = contents->first_map.length, .name = contents->file_path };
	return symbol_table_add(&contents->symbols, entry) && symbol_table_finish(&contents->symbols, LATEST_WINS);
}

static bool read_symbols(struct object *object)
{
	switch (object->kind) {
	case OBJECT_FILE:
	case OBJECT_VDSO:
		return read_elf_symbols(object);
	case OBJECT_JIT:
		return read_perf_map(object);
	case OBJECT_JITDUMP:
		return read_jitdump(object);
	case OBJECT_KERNEL:
		return read_kernel_symbols(object);
	case OBJECT_MODULE:
		return read_module_symbols(object);
	case OBJECT_KSYMBOL:
		return make_only_symbol(object);
	default:
		return true;
	}
}

struct symbol_table *object_table(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (once_begin(&contents->symbols_once)) {
		if (!read_symbols(object)) {
			symbol_table_free(&contents->symbols);
			note_no_memory(object);
		}
		once_end(&contents->symbols_once);
	}
	return &contents->symbols;
}

const struct symbol *object_find_symbol(struct object *object, uint64_t address)
{
	return symbol_table_find(object_table(object), address);
}

const char *symbol_name(struct object *object, const struct symbol *symbol)
{
	struct symbol_table *table = object_table(object);
	const char *name =
		symbol_table_holds(table, symbol) ? symbol_table_name(table, symbol) : inlined_symbol_name(symbol);
	if (table->out_of_memory)
		note_no_memory(object);
	return name;
}

void object_contents_free(struct object_contents *contents)
{
	jit_index_free(contents->jit);
	source_index_free(contents->source);
	inlined_names_free(contents->inlined_names);
	for (size_t kind = 0; contents->memos && kind < MEMO_KIND_COUNT; kind++)
		memo_free(&contents->memos[kind]);
	free(contents->memos);
	dwarf_sections_free(contents->dwarf);
	symbol_table_free(&contents->symbols);
	vec_each(image, &contents->images.owned)
		image_close(*image);
	vec_free(&contents->images.owned);
	free(contents->text.data);
	free(contents->unreadable);
	free(contents->namesakes);
	free(contents->go);
	arena_free(&contents->arena);
}
