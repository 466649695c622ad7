#include "symbols/go_table.h"

#include <elf.h>

#include "base/numbers.h"
#include "symbols/store.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1
enum { INLINE_INDEXES = 2, INLINE_TREE = 3 }; /* among a function's tables of values, and among its data */
/* Words of the runtime's description of the program. Where the base of functions' data is depends on the release. */
enum { MODULE_NAMES = 1, MODULE_END_OF_CODE = 21, MODULE_TEXT = 22, MODULE_FIRST_DATA_BASE = 38, MODULE_WORDS = 48 };

struct go_table {
	struct image *image;
	bool is_1_18;
	uint8_t quantum, word_size;
	uint64_t count, text;
	uint64_t data_base; /* 0 if it is unknown */
	struct span names, units, files, values, functions;
};

struct go_function {
	uint64_t start, end;
	uint32_t name, file_values, line_values, unit;
	uint32_t inline_values, inline_tree; /* 0 and UINT32_MAX if nothing is inlined */
};

struct go_call {
	uint32_t name, call_offset;
};

static struct cursor cursor_at(const struct go_table *table, struct span bytes, uint64_t offset)
{
	struct cursor in = image_cursor(table->image, bytes);
	cursor_seek(&in, offset);
	return in;
}

static uint32_t number_at(const struct go_table *table, struct span bytes, uint64_t offset)
{
	struct cursor in = cursor_at(table, bytes, offset);
	return cursor_u32(&in);
}

/* The list has a start and an offset for each function, and then the end of the last. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text + number_at(table, table->functions, index * 8);
}

static struct go_function function_at(const struct go_table *table, uint64_t index)
{
	struct go_function function = { start_of(table, index), start_of(table, index + 1) };
	struct cursor in = cursor_at(table, table->functions, number_at(table, table->functions, index * 8 + 4));
	cursor_skip(&in, 4);
	function.name = cursor_u32(&in);
	cursor_skip(&in, 12);
	function.file_values = cursor_u32(&in);
	function.line_values = cursor_u32(&in);
	uint32_t value_count = cursor_u32(&in);
	function.unit = cursor_u32(&in);
	cursor_skip(&in, table->is_1_18 ? 3 : 7);
	uint8_t data_count = cursor_u8(&in);
	struct span values = cursor_bytes(&in, 4 * (uint64_t)value_count),
		    data = cursor_bytes(&in, 4 * (uint64_t)data_count);
	function.inline_values = number_at(table, values, 4 * (uint64_t)INLINE_INDEXES);
	function.inline_tree =
		data.size / 4 > INLINE_TREE ? number_at(table, data, 4 * (uint64_t)INLINE_TREE) : UINT32_MAX;
	return function;
}

static bool find_function(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->count;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		*(start_of(table, middle) <= address ? &low : &high) = middle;
	}
	*function = function_at(table, low);
	return address >= function->start && address < function->end;
}

/* A table of values has a change of the value and a length of code in turn. -1 if it says nothing. */
static int32_t value_at(const struct go_table *table, const struct go_function *function, uint32_t values,
			uint64_t address)
{
	struct cursor in = cursor_at(table, table->values, values);
	uint32_t value = UINT32_MAX;
	for (uint64_t end = function->start; values && !cursor_overran(&in);) {
		uint32_t change = (uint32_t)cursor_uleb128(&in);
		uint64_t length = change || end == function->start ? cursor_uleb128(&in) * table->quantum : 0;
		if (!length)
			break;
		value += -(change & 1) ^ change >> 1;
		if (address < (end += length))
			return (int32_t)value;
	}
	return -1;
}

static bool find_call(const struct go_table *table, const struct go_function *function, uint64_t address,
		      struct go_call *call)
{
	int32_t index = value_at(table, function, function->inline_values, address);
	if (index < 0 || !table->data_base || function->inline_tree == UINT32_MAX)
		return false;
	struct cursor in = cursor_at(table, image_bytes_at(table->image, table->data_base + function->inline_tree),
				     table->is_1_18 ? 20 * (uint64_t)index + 12 : 16 * (uint64_t)index + 4);
	call->name = cursor_u32(&in);
	call->call_offset = cursor_u32(&in);
	return !cursor_overran(&in);
}

void go_inlined_calls(const struct go_table *table, uint64_t address, uint32_t depth, struct answer *answer)
{
	struct go_function function;
	struct go_call call;
	(void)depth;
	if (!find_function(table, address, &function))
		return;
	for (; answer->count < MEMO_MOST_TEXTS && find_call(table, &function, address, &call);
	     address = function.start + call.call_offset)
		answer->texts[answer->count++] = section_string(table->names, call.name);
}

/* The line of an inlined call is that of an instruction that stands for it. */
void go_source_line(const struct go_table *table, uint64_t address, uint32_t depth, struct answer *answer)
{
	struct go_function function;
	if (!find_function(table, address, &function))
		return;
	for (struct go_call call; depth--; address = function.start + call.call_offset)
		if (!find_call(table, &function, address, &call))
			return;
	int32_t file = value_at(table, &function, function.file_values, address);
	int32_t line = value_at(table, &function, function.line_values, address);
	if (file < 0 || line < 0)
		return;
	answer->texts[0] = section_string(
		table->files, number_at(table, table->units, 4 * ((uint64_t)function.unit + (uint32_t)file)));
	answer->count = *answer->texts[0] != '\0';
	answer->number = (uint32_t)line;
}

static bool read_header(struct go_table *table, struct span bytes)
{
	struct cursor in = image_cursor(table->image, bytes);
	uint32_t magic = cursor_u32(&in), padding = cursor_u16(&in);
	table->is_1_18 = magic == MAGIC_OF_1_18;
	table->quantum = cursor_u8(&in);
	table->word_size = cursor_u8(&in);
	if ((magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) || padding ||
	    table->word_size != (table->image->wide ? 8 : 4))
		return false;
	table->count = cursor_word(&in, table->word_size);
	cursor_skip(&in, 2 * (uint64_t)table->word_size);
	struct span *const parts[] = { &table->names, &table->units, &table->files, &table->values, &table->functions };
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		struct cursor part = cursor_at(table, bytes, cursor_word(&in, table->word_size));
		*parts[i] = cursor_bytes(&part, cursor_left(&part));
	}
	return table->count && table->count < table->functions.size / 8;
}

/* Gives its address, or 0. A C linker merges its section into another when it makes a position-independent program. */
static uint64_t find_header(struct go_table *table)
{
	struct image *image = table->image;
	const struct image_section *section = image_find_section(image, ".gopclntab") ?: image_find_section(image, ".data.rel.ro.gopclntab") ?: image_find_section(image, ".data.rel.ro");
	struct span bytes = image_section_bytes(image, section);
	for (size_t at = 0; at < bytes.size; at += 4)
		if (read_header(table, (struct span){ bytes.data + at, bytes.size - at }))
			return section->address + at;
	return 0;
}

/* Calls for the addresses that the dynamic linker fills in, which the file need not hold. */
#define for_each_relative(relocation, image)                                                                           \
	for (const struct image_section *table_ = (image)->sections;                                                   \
	     table_ < (image)->sections + (image)->section_count; table_++)                                            \
		for (struct cursor in_ = image_cursor(                                                                 \
			     image, image_section_bytes(image, table_->type == SHT_RELA ? table_ : NULL));             \
		     image_next_relocation(image, table_, &in_, &(relocation));)                                       \
			if (!(relocation).symbol)

static bool read_module(const struct go_table *table, uint64_t address, uint64_t names, uint64_t words[MODULE_WORDS])
{
	struct cursor in = image_cursor(table->image, image_bytes_at(table->image, address));
	struct image_relocation relocation;
	for (size_t i = 0; i < MODULE_WORDS; i++)
		words[i] = cursor_word(&in, table->word_size);
	for_each_relative(relocation, table->image)
		if ((relocation.place - address) / table->word_size < MODULE_WORDS)
			words[(relocation.place - address) / table->word_size] = relocation.addend;
	return words[MODULE_NAMES] == names;
}

/* The description starts with the addresses of the header and of the names. */
static bool find_module(const struct go_table *table, uint64_t header, uint64_t words[MODULE_WORDS])
{
	enum { MOST_TRIES = 8 };
	static const char *const sections[] = { ".go.module", ".noptrdata" };
	struct image *image = table->image;
	uint64_t names = header + (uint64_t)(table->names.data - image_bytes_at(image, header).data), tries = 0;
	struct image_relocation relocation;
	for_each_relative(relocation, image)
		if (relocation.addend == header && tries++ < MOST_TRIES &&
		    read_module(table, relocation.place, names, words))
			return true;
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const struct image_section *section = image_find_section(image, sections[i]);
		for (struct cursor in = image_cursor(image, image_section_bytes(image, section)); cursor_left(&in);) {
			uint64_t place = section->address + cursor_position(&in);
			if (cursor_word(&in, table->word_size) == header && tries++ < MOST_TRIES &&
			    read_module(table, place, names, words))
				return true;
		}
	}
	return false;
}

/* With the right base, each inlined call has a whole name and is called from within its function. */
static bool inlined_calls_make_sense(const struct go_table *table)
{
	enum { ENOUGH = 16, MOST_FUNCTIONS = 512, MOST_CODE = 1024, STEP = 16 };
	uint32_t found = 0;
	for (uint64_t i = 0; i < MIN(table->count, MOST_FUNCTIONS) && found < ENOUGH; i++) {
		struct go_function function = function_at(table, i);
		uint64_t size = function.end - function.start;
		for (uint64_t offset = 0; function.inline_values && offset < MIN(size, MOST_CODE); offset += STEP) {
			struct go_call call;
			if (!find_call(table, &function, function.start + offset, &call))
				continue;
			if (!call.name || call.name >= table->names.size || table->names.data[call.name - 1] ||
			    call.call_offset >= size)
				return false;
			found++;
			break;
		}
	}
	return found;
}

static bool open_table(struct go_table *table)
{
	uint64_t words[MODULE_WORDS], header = find_header(table);
	if (!header || !find_module(table, header, words))
		return false;
	table->text = words[MODULE_TEXT];
	for (size_t i = MODULE_FIRST_DATA_BASE; i <= MODULE_WORDS; i++) {
		table->data_base = i < MODULE_WORDS ? words[i] : 0;
		if (inlined_calls_make_sense(table))
			break;
	}
	/* A C linker may put its stubs between the parts of a large program, which the offsets do not count. */
	return start_of(table, table->count) == words[MODULE_END_OF_CODE];
}

bool object_is_go(struct object *object)
{
	return object_images(object)->is_go;
}

const struct go_table *object_go_table(struct object *object)
{
	struct object_contents *contents = object->contents;
	if (once_begin(&contents->go_once)) {
		struct go_table table = { object_is_go(object) ? object_runtime_image(object) : NULL };
		if (table.image && open_table(&table) && (contents->go = malloc(sizeof table)))
			*contents->go = table;
		once_end(&contents->go_once);
	}
	return contents->go;
}

bool add_go_symbols(struct object *object)
{
	const struct go_table *table = object_go_table(object);
	for (uint64_t i = 0; table && i < table->count; i++) {
		struct go_function function = function_at(table, i);
		struct symbol_entry entry = { .name = section_string(table->names, function.name), .rank = RANK_STUB };
		if (function.start >= function.end || !*entry.name ||
		    !object_from_elf_address(object, function.start, &entry.start))
			continue;
		entry.end = entry.start + (function.end - function.start);
		if (!symbol_table_add(&object->contents->symbols, entry))
			return false;
	}
	return true;
}
