#include "symbols/code.h"

#include "base/io.h"
#include "symbols/range_map.h"
#include "symbols/store.h"

enum { JITDUMP_MACHINE_OFFSET = 12 };

/* `kcore` may be NULL. */
static bool read_from_kcore(struct image *kcore, const struct object *object, const struct symbol *symbol,
			    struct arena *arena, struct function_code *code)
{
	uint64_t address = symbol->start + start_in_kernel_memory(object);
	for (uint32_t i = 0; kcore && i < kcore->segment_count; i++) {
		const struct image_segment *segment = &kcore->segments[i];
		uint64_t within = address - segment->address;
		if (segment->type != PT_LOAD || within >= segment->file_size)
			continue;
		size_t size =
			(size_t)MIN(MIN(symbol->end - symbol->start, segment->file_size - within), MAX_FUNCTION_SIZE);
		uint8_t *bytes = arena_alloc(arena, size);
		if (!bytes || !image_peek(kcore, address, bytes, size))
			return false;
		*code = (struct function_code){
			{ bytes, size }, address, "load0", .set = instruction_set_of(kcore->machine, kcore->big_endian)
		};
		return true;
	}
	return false;
}

static enum instruction_set set_of_jitdump(const struct object *dump)
{
	struct span file = blob_span(dump->contents->text);
	bool big_endian = file.data[0] == 'J';
	struct cursor in = cursor_over(file, big_endian);
	cursor_seek(&in, JITDUMP_MACHINE_OFFSET);
	return instruction_set_of(cursor_u32(&in), big_endian);
}

static bool read_from_jitdump(const struct object *dump, const struct symbol *symbol, struct function_code *code)
{
	if (dump->kind != OBJECT_JITDUMP)
		return false;
	struct cursor in = cursor_over(blob_span(dump->contents->text), false);
	cursor_seek(&in, symbol->start);
	*code = (struct function_code){ cursor_bytes(&in, MIN(symbol->end - symbol->start, MAX_FUNCTION_SIZE)),
					jitdump_load_address(dump, symbol->start), ".text",
					.set = set_of_jitdump(dump) };
	return true;
}

static bool read_from_elf_file(struct object *object, const struct symbol *symbol, struct function_code *code)
{
	struct image *image = object_runtime_image(object);
	uint64_t address;
	if (!image || !object_to_elf_address(object, symbol->start, &address))
		return false;
	struct span bytes = image_bytes_at(image, address);
	bytes.size = (size_t)MIN(MIN(bytes.size, symbol->end - symbol->start), MAX_FUNCTION_SIZE);
	*code = (struct function_code){ bytes, address, ".text", true,
					instruction_set_of(image->machine, image->big_endian) };
	for (const struct image_section *section = image->sections; section < image->sections + image->section_count;
	     section++)
		if (section->flags & SHF_EXECINSTR && address - section->address < section->size)
			code->section = section->name;
	return bytes.size;
}

/* Arm's mapping symbols, such as "$t.1", say it; a stripped file has only the lowest bit of its functions. */
static enum instruction_set set_marked_by(const struct image *image, const struct image_symbol *symbol)
{
	const char *name = symbol->name;
	if (image->machine == EM_ARM && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC))
		return symbol->address & 1 ? SET_THUMB : SET_ARM;
	if (name[0] != '$' || !name[1] || (name[2] && name[2] != '.'))
		return SET_NONE;
	if (name[1] == 'd')
		return SET_DATA;
	return name[1] == 'x' ? SET_ARM64 : name[1] == 'a' ? SET_ARM : name[1] == 't' ? SET_THUMB : SET_NONE;
}

static bool add_marks(struct range_map *marks, struct image *image, uint32_t table)
{
	struct image_symbols symbols = image ? image_symbols(image, table) : (struct image_symbols){ 0 };
	for (size_t i = 0; i < symbols.count; i++) {
		struct image_symbol symbol = image_symbol_at(&symbols, i);
		const struct image_section *section = image_section_at(image, symbol.section);
		enum instruction_set set = set_marked_by(image, &symbol);
		if (!set || !section || !(section->flags & SHF_EXECINSTR))
			continue;
		uint64_t start = set == SET_THUMB ? symbol.address & ~BIT(0) : symbol.address;
		if (!range_map_add(marks, (struct code_range){ start, section->address + section->size, set }))
			return false;
	}
	return true;
}

static const struct range_map *marks_of(struct code_reader *reader, struct object *object)
{
	union table_value *known = table_put(&reader->marks, object->id, 0);
	if (!known || known->pointer)
		return known ? known->pointer : NULL;
	struct range_map *marks = known->pointer = calloc(1, sizeof *marks);
	const struct object_images *images = object_images(object);
	if (!marks || !add_marks(marks, images->symbols, SHT_SYMTAB) || !add_marks(marks, images->runtime, SHT_DYNSYM))
		return NULL;
	return range_map_finish(marks) ? marks : NULL;
}

const char *remedy_for_missing_code(const struct object *object)
{
	switch (object->kind) {
	case OBJECT_KERNEL:
		return "give --vmlinux, or record with --kcore";
	case OBJECT_KSYMBOL:
		return "record with --kcore";
	case OBJECT_JIT:
		return "a perf map has only names, so let the JIT write a jitdump";
	default:
		return "supply the binary with --symfs or --buildid-dir";
	}
}

enum sift_status read_function_code(struct code_reader *reader, struct object *object, const struct symbol *symbol,
				    struct arena *arena, struct function_code *code, struct sift_error *err)
{
	/* The kernel patches itself at boot, so its recorded memory is a better witness than vmlinux. */
	bool in_kernel = is_kernel_code(object) || object->kind == OBJECT_KSYMBOL;
	if (!(in_kernel && read_from_kcore(recorded_kernel_memory(object), object, symbol, arena, code)) &&
	    !read_from_jitdump(object, symbol, code) && !read_from_elf_file(object, symbol, code) &&
	    !(in_kernel && read_from_kcore(live_kernel_memory(object), object, symbol, arena, code)))
		return fail(err, SIFT_UNSUPPORTED, "%s: cannot annotate without its code; %s", object->path,
			    remedy_for_missing_code(object));
	if (!code->set)
		return fail(err, SIFT_UNSUPPORTED, "%s: cannot disassemble code of its architecture", object->path);
	if (code->in_elf_file && (code->set == SET_ARM || code->set == SET_ARM64))
		TRY_ALLOC(code->marks = marks_of(reader, object), err);
	return SIFT_OK;
}

struct span object_code_at(struct object *object, uint64_t address)
{
	struct image *memory =
		is_kernel_code(object) || object->kind == OBJECT_KSYMBOL ? recorded_kernel_memory(object) : NULL;
	struct span code =
		memory ? image_bytes_at(memory, address + start_in_kernel_memory(object)) : (struct span){ 0 };
	if (code.size)
		return code;
	if (object->kind == OBJECT_JITDUMP) {
		const struct symbol *symbol = object_find_symbol(object, address);
		struct cursor in = cursor_over(blob_span(object->contents->text), false);
		cursor_seek(&in, address);
		return cursor_bytes(&in, symbol ? symbol->end - address : 0);
	}
	struct image *image = object_runtime_image(object);
	return image && object_to_elf_address(object, address, &address) ? image_bytes_at(image, address) : code;
}

bool find_instruction_set(struct code_reader *reader, struct object *object, uint64_t address,
			  enum instruction_set *set)
{
	if (object->kind == OBJECT_JITDUMP) {
		*set = set_of_jitdump(object);
		return true;
	}
	struct image *image =
		is_kernel_code(object) || object->kind == OBJECT_KSYMBOL ? recorded_kernel_memory(object) : NULL;
	image = image ?: object_runtime_image(object);
	struct function_code code = { .set = image ? instruction_set_of(image->machine, image->big_endian) : SET_NONE };
	bool may_be_thumb = code.set == SET_ARM && object_to_elf_address(object, address, &address);
	if (may_be_thumb && !(code.marks = marks_of(reader, object)))
		return false;
	*set = code_set_at(&code, address);
	return true;
}

enum instruction_set code_set_at(const struct function_code *code, uint64_t address)
{
	uint32_t marked = code->marks ? range_map_find(code->marks, address) : NO_RANGE;
	return marked == NO_RANGE ? code->set : (enum instruction_set)marked;
}

void code_reader_free(struct code_reader *reader)
{
	for (size_t i = 0; i < reader->marks.capacity; i++) {
		struct range_map *marks = reader->marks.slots[i].value.pointer;
		if (marks)
			vec_free(marks);
		free(marks);
	}
	table_free(&reader->marks);
}
