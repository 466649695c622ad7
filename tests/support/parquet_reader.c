#include "support/parquet_reader.h"

#include <zstd.h>

#include "base/cursor.h"
#include "base/numbers.h"
#include "base/out.h"

enum { BOOLEAN = 0, INT32 = 1, INT64 = 2, BYTE_ARRAY = 6 };
enum { CONVERTED_TIMESTAMP = 10, CONVERTED_UINT64 = 14, MOST_FIELDS = 16 };

static uint64_t read_varint(struct cursor *in)
{
	uint64_t value = cursor_uleb128(in);
	assert_false(cursor_overran(in));
	return value;
}

static struct thrift_value read_thrift(struct cursor *in, uint32_t type)
{
	struct thrift_value value = { true };
	if (type == 1 || type == 2) {
		value.number = type == 1;
	} else if (type == 3) {
		value.number = cursor_u8(in);
	} else if (type == 5 || type == 6) {
		value.number = read_varint(in) / 2;
	} else if (type == 8) {
		value.bytes = cursor_bytes(in, read_varint(in));
	} else if (type == 9) {
		uint8_t head = cursor_u8(in);
		value.count = head >> 4 == 15 ? read_varint(in) : head >> 4;
		value.items = arena_array(test_arena(), struct thrift_value, value.count);
		for (size_t i = 0; i < value.count; i++)
			value.items[i] = read_thrift(in, head & 15);
	} else {
		assert_int_equal(type, 12);
		value.items = arena_array(test_arena(), struct thrift_value, MOST_FIELDS);
		for (uint32_t head, id = 0; (head = cursor_u8(in));) {
			id += head >> 4;
			assert_true(head >> 4 && id < MOST_FIELDS);
			value.items[id] = read_thrift(in, head & 15);
		}
	}
	assert_false(cursor_overran(in));
	return value;
}

struct parquet_file parquet_open(const char *path)
{
	struct span bytes = read_bytes(path);
	assert_true(bytes.size > 12 && !memcmp(bytes.data, "PAR1", 4) &&
		    !memcmp(bytes.data + bytes.size - 4, "PAR1", 4));
	struct cursor tail = cursor_over((struct span){ bytes.data + bytes.size - 8, 4 }, false);
	size_t size = cursor_u32(&tail);
	assert_true(size <= bytes.size - 12);
	struct cursor in = cursor_over((struct span){ bytes.data + bytes.size - 8 - size, size }, false);
	struct parquet_file file = { bytes, read_thrift(&in, 12) };
	assert_int_equal(cursor_left(&in), 0);
	return file;
}

struct leaf {
	const char *path;
	uint64_t type, converted;
	uint32_t most_definition, most_repetition;
};

struct leaves {
	struct leaf items[256];
	size_t count;
};

/* Gives the node after this one's tree. */
static const struct thrift_value *walk(const struct thrift_value *node, struct leaf leaf, struct leaves *leaves)
{
	const struct thrift_value *fields = node++->items;
	leaf.path = !leaf.path ? ""
			       : textf("%s%s%.*s", leaf.path, *leaf.path ? "." : "", (int)fields[4].bytes.size,
				       fields[4].bytes.data);
	leaf.most_definition += fields[3].number != 0;
	leaf.most_repetition += fields[3].number == 2;
	leaf.type = fields[1].number;
	leaf.converted = fields[6].number;
	if (fields[1].present) {
		assert_true(leaves->count < COUNT_OF(leaves->items));
		leaves->items[leaves->count++] = leaf;
	}
	for (uint64_t i = 0; i < fields[5].number; i++)
		node = walk(node, leaf, leaves);
	return node;
}

static struct leaves leaves_of(const struct parquet_file *file)
{
	struct leaves leaves = { 0 };
	const struct thrift_value *schema = &file->footer.items[2];
	assert_ptr_equal(walk(schema->items, (struct leaf){ 0 }, &leaves), schema->items + schema->count);
	return leaves;
}

const char *parquet_schema(const struct parquet_file *file)
{
	static const char *const names[] = {
		[BOOLEAN] = "boolean", [INT32] = "int32", [INT64] = "int64", [BYTE_ARRAY] = "text"
	};
	struct leaves leaves = leaves_of(file);
	const char *text = "";
	for (const struct leaf *leaf = leaves.items; leaf < leaves.items + leaves.count; leaf++)
		text = textf("%s%s %s\n", text, leaf->path,
			     leaf->converted == CONVERTED_UINT64      ? "uint64"
			     : leaf->converted == CONVERTED_TIMESTAMP ? "timestamp"
								      : NAME_AT(names, leaf->type, "?"));
	return text;
}

/* Numbers of `width` bits, in runs and in packed groups. */
struct hybrid {
	struct cursor in;
	uint32_t width;
	uint64_t left, value, bit;
	struct span packed;
};

static uint64_t next_bits(struct hybrid *hybrid)
{
	uint64_t value = 0;
	assert_true(hybrid->bit + hybrid->width <= 8 * hybrid->packed.size);
	for (uint32_t i = 0; i < hybrid->width; i++, hybrid->bit++)
		value |= (uint64_t)(hybrid->packed.data[hybrid->bit / 8] >> hybrid->bit % 8 & 1) << i;
	return value;
}

static uint64_t next_number(struct hybrid *hybrid)
{
	if (!hybrid->width)
		return 0;
	if (!hybrid->left) {
		uint64_t head = read_varint(&hybrid->in);
		assert_true(head > 1);
		hybrid->left = head & 1 ? head / 2 * 8 : head / 2;
		hybrid->packed =
			cursor_bytes(&hybrid->in, head & 1 ? head / 2 * hybrid->width : (hybrid->width + 7) / 8);
		hybrid->bit = 0;
		if (!(head & 1)) {
			hybrid->value = next_bits(hybrid);
			hybrid->packed.data = NULL;
		}
	}
	hybrid->left--;
	return hybrid->packed.data ? next_bits(hybrid) : hybrid->value;
}

static struct hybrid take_levels(struct cursor *page, uint32_t most)
{
	if (!most)
		return (struct hybrid){ 0 };
	return (struct hybrid){ cursor_over(cursor_bytes(page, cursor_u32(page)), false), most > 1 ? 2 : 1 };
}

struct reading {
	const struct leaf *leaf;
	struct span *dictionary;
	size_t dictionary_size;
	struct out text;
	uint64_t rows;
	bool in_list;
};

static struct span take_plain(struct cursor *in, const struct leaf *leaf)
{
	return cursor_bytes(in, leaf->type == BYTE_ARRAY ? cursor_u32(in) : leaf->type == INT32 ? 4 : 8);
}

static void print_value(struct reading *reading, struct span value)
{
	struct cursor in = cursor_over(value, false);
	if (reading->leaf->type == BYTE_ARRAY)
		out_bytes(&reading->text, value.data, value.size);
	else if (reading->leaf->converted == CONVERTED_UINT64)
		out_hex(&reading->text, cursor_u64(&in), 0);
	else
		out_signed(&reading->text, value.size == 4 ? (int32_t)cursor_u32(&in) : (int64_t)cursor_u64(&in), 0);
}

static void end_row(struct reading *reading)
{
	if (reading->rows)
		out_text(&reading->text, reading->in_list ? "]\n" : "\n");
}

static void read_data_page(struct reading *reading, struct cursor page, const struct thrift_value *header)
{
	const struct leaf *leaf = reading->leaf;
	struct hybrid repetitions = take_levels(&page, leaf->most_repetition);
	struct hybrid definitions = take_levels(&page, leaf->most_definition);
	bool indexed = header[2].number == 8;
	struct hybrid indexes = { .width = indexed ? cursor_u8(&page) : 0 };
	indexes.in = page;
	struct hybrid booleans = { .width = 1,
				   .packed = cursor_bytes(&(struct cursor[]){ page }[0], cursor_left(&page)) };
	for (uint64_t entry = 0; entry < header[1].number; entry++) {
		uint64_t definition = next_number(&definitions);
		if (next_number(&repetitions)) {
			assert_true(entry > 0);
			out_text(&reading->text, ", ");
		} else {
			end_row(reading);
			reading->rows++;
			reading->in_list = leaf->most_repetition && definition;
			out_text(&reading->text, reading->in_list ? "[" : "");
		}
		if (definition < leaf->most_definition) {
			out_text(&reading->text, reading->in_list && definition == 1 ? "" : "NULL");
		} else if (indexed) {
			uint64_t index = next_number(&indexes);
			assert_true(index < reading->dictionary_size);
			print_value(reading, reading->dictionary[index]);
		} else if (leaf->type == BOOLEAN) {
			out_text(&reading->text, next_bits(&booleans) ? "true" : "false");
		} else {
			print_value(reading, take_plain(&page, leaf));
		}
	}
	assert_false(cursor_overran(&page));
}

static void read_chunk(struct reading *reading, struct span file, const struct thrift_value *metadata)
{
	uint64_t start = metadata[metadata[11].present ? 11 : 9].number, entries = 0;
	assert_true(metadata[1].number == reading->leaf->type && metadata[4].number == 6);
	assert_true(start + metadata[7].number <= file.size);
	struct cursor in = cursor_over((struct span){ file.data + start, metadata[7].number }, false);
	while (cursor_left(&in)) {
		const struct thrift_value *header = read_thrift(&in, 12).items;
		struct span packed = cursor_bytes(&in, header[3].number);
		uint8_t *bytes = arena_alloc(test_arena(), header[2].number + 1);
		assert_int_equal(ZSTD_decompress(bytes, header[2].number, packed.data, packed.size), header[2].number);
		struct cursor page = cursor_over((struct span){ bytes, header[2].number }, false);
		if (header[1].number == 0) {
			read_data_page(reading, page, header[5].items);
			entries += header[5].items[1].number;
			continue;
		}
		reading->dictionary_size = header[7].items[1].number;
		reading->dictionary = arena_array(test_arena(), struct span, reading->dictionary_size);
		for (size_t i = 0; i < reading->dictionary_size; i++)
			reading->dictionary[i] = take_plain(&page, reading->leaf);
		assert_int_equal(start + metadata[7].number - cursor_left(&in), metadata[9].number);
	}
	assert_int_equal(entries, metadata[5].number);
}

const char *parquet_column(const struct parquet_file *file, const char *path)
{
	struct leaves leaves = leaves_of(file);
	size_t column = 0;
	while (column < leaves.count && !same_text(leaves.items[column].path, path))
		column++;
	if (column == leaves.count)
		fail_msg("there is no column %s", path);
	struct reading reading = { &leaves.items[column] };
	const struct thrift_value *groups = &file->footer.items[4];
	for (size_t i = 0; i < groups->count; i++) {
		const struct thrift_value *group = groups->items[i].items;
		uint64_t before = reading.rows;
		read_chunk(&reading, file->bytes, group[1].items[column].items[3].items);
		assert_int_equal(reading.rows - before, group[3].number);
	}
	end_row(&reading);
	assert_int_equal(reading.rows, file->footer.items[3].number);
	const char *text = arena_string(test_arena(), out_string(&reading.text));
	out_free(&reading.text);
	return text;
}
