/* A Parquet file's metadata. The numbers in the calls are the field ids of the format's parquet.thrift. */
#include <endian.h>

#include "export/parquet/chunk.h"
#include "export/parquet/thrift.h"

enum repetition { REQUIRED, OPTIONAL, REPEATED };
enum { CODEC_ZSTD = 6 };

/* What a schema's node means, under the older numbers ("converted") and the newer ("logical"). */
struct meaning {
	uint32_t converted, logical;
};

enum { LOGICAL_TIMESTAMP = 8, LOGICAL_INTEGER = 10 };

static const struct meaning list_meaning = { 3, 3 };
static const struct {
	uint32_t physical;
	struct meaning meaning;
} types[] = {
	[TYPED_TEXT] = { 6, { 0, 1 } },
	[TYPED_BOOLEAN] = { 0 },
	[TYPED_INT32] = { 1 },
	[TYPED_INT64] = { 2 },
	[TYPED_UINT64] = { 2, { 14, LOGICAL_INTEGER } },
	[TYPED_TIMESTAMP] = { 2, { 10, LOGICAL_TIMESTAMP } },
};

static void describe_meaning(struct thrift *node, struct meaning meaning)
{
	if (!meaning.logical)
		return;
	thrift_i32(node, 6, meaning.converted);
	struct thrift choice = thrift_struct(node, 10), details = thrift_struct(&choice, meaning.logical);
	if (meaning.logical == LOGICAL_INTEGER) {
		thrift_field(&details, 1, THRIFT_I8);
		out_char(node->out, 64);
		thrift_field(&details, 2, THRIFT_FALSE); /* signed */
	} else if (meaning.logical == LOGICAL_TIMESTAMP) {
		thrift_field(&details, 1, THRIFT_TRUE); /* in UTC */
		struct thrift unit = thrift_struct(&details, 2);
		thrift_empty_struct(&unit, 2); /* microseconds */
		thrift_end(&unit);
	}
	thrift_end(&details);
	thrift_end(&choice);
}

/* The schema's tree, parents first. */
struct nodes {
	struct out bytes;
	size_t count;
};

static void add_group(struct nodes *nodes, enum repetition repetition, const char *name, uint32_t children,
		      struct meaning meaning)
{
	struct thrift node = { &nodes->bytes };
	thrift_i32(&node, 3, repetition);
	thrift_text(&node, 4, name);
	thrift_i32(&node, 5, children);
	describe_meaning(&node, meaning);
	thrift_end(&node);
	nodes->count++;
}

static void add_leaf(struct nodes *nodes, const char *name, enum column_type type)
{
	struct thrift node = { &nodes->bytes };
	thrift_i32(&node, 1, types[type].physical);
	thrift_i32(&node, 3, OPTIONAL);
	thrift_text(&node, 4, name);
	describe_meaning(&node, types[type].meaning);
	thrift_end(&node);
	nodes->count++;
}

/* Gives how many columns the field that starts with this one has. */
static uint32_t add_field(struct nodes *nodes, const struct row_group *rows, uint32_t first)
{
	const struct typed_column *column = column_at(rows, first);
	if (!(column->flags & TYPED_LIST)) {
		add_leaf(nodes, column->name, column->type);
		return 1;
	}
	add_group(nodes, OPTIONAL, column->name, 1, list_meaning);
	add_group(nodes, REPEATED, "list", 1, (struct meaning){ 0 });
	uint32_t count = field_width(rows, first);
	if (column->member)
		add_group(nodes, REQUIRED, "element", count, (struct meaning){ 0 });
	for (uint32_t i = 0; i < count; i++)
		add_leaf(nodes, column[i].member ? column[i].member : "element", column[i].type);
	return count;
}

static void describe_schema(struct thrift *file, const struct parquet *parquet)
{
	struct nodes root = { 0 }, nodes = { 0 };
	uint32_t fields = 0;
	for (uint32_t column = 0; column < all_columns(&parquet->rows); fields++)
		column += add_field(&nodes, &parquet->rows, column);
	add_group(&root, REQUIRED, "schema", fields, (struct meaning){ 0 });
	thrift_list(file, 2, THRIFT_STRUCT, root.count + nodes.count);
	out_append(file->out, &root.bytes);
	out_append(file->out, &nodes.bytes);
	out_free(&root.bytes);
	out_free(&nodes.bytes);
}

/* With these a reader can skip row groups, by time for one. */
static void describe_statistics(struct thrift *metadata, enum column_type type, const struct column_chunk *chunk)
{
	struct thrift statistics = thrift_struct(metadata, 12);
	thrift_i64(&statistics, 3, chunk->nulls);
	if (type != TYPED_TEXT && type != TYPED_BOOLEAN && chunk->nulls < chunk->entries) {
		thrift_bytes(&statistics, 5, &(uint64_t){ htole64(chunk->most) }, parquet_number_size(type));
		thrift_bytes(&statistics, 6, &(uint64_t){ htole64(chunk->least) }, parquet_number_size(type));
	}
	thrift_end(&statistics);
}

static uint64_t stored_size(const struct column_chunk *chunk)
{
	return chunk->dictionary_page.size + chunk->data_pages.size;
}

static void describe_chunk(struct out *out, const struct typed_column *column, const struct column_chunk *chunk,
			   uint64_t offset)
{
	static const enum encoding encodings[] = { ENCODING_PLAIN, ENCODING_RLE, ENCODING_DICTIONARY };
	size_t encoding_count = COUNT_OF(encodings) - !chunk->dictionary_page.size;
	const char *path[] = { column->name, "list", "element", column->member };
	size_t depth = column->member ? 4 : column->flags & TYPED_LIST ? 3 : 1;

	struct thrift place = { out };
	thrift_i64(&place, 2, 0);
	struct thrift metadata = thrift_struct(&place, 3);
	thrift_i32(&metadata, 1, types[column->type].physical);
	thrift_list(&metadata, 2, THRIFT_I32, encoding_count);
	for (size_t i = 0; i < encoding_count; i++)
		thrift_put_number(out, encodings[i]);
	thrift_list(&metadata, 3, THRIFT_BYTES, depth);
	for (size_t i = 0; i < depth; i++)
		thrift_put_bytes(out, path[i], strlen(path[i]));
	thrift_i32(&metadata, 4, CODEC_ZSTD);
	thrift_i64(&metadata, 5, chunk->entries);
	thrift_i64(&metadata, 6, chunk->raw_size);
	thrift_i64(&metadata, 7, stored_size(chunk));
	thrift_i64(&metadata, 9, offset + chunk->dictionary_page.size);
	if (chunk->dictionary_page.size)
		thrift_i64(&metadata, 11, offset);
	if (!(column->flags & TYPED_LIST))
		describe_statistics(&metadata, column->type, chunk);
	thrift_end(&metadata);
	thrift_end(&place);
}

void describe_next_chunk(struct written_group *group, const struct parquet *parquet, const struct column_chunk *chunk)
{
	describe_chunk(&group->chunks, column_at(&parquet->rows, group->column_count++), chunk, parquet->size);
	group->stored_size += stored_size(chunk);
	group->raw_size += chunk->raw_size;
}

static void describe_row_group(struct out *footer, const struct written_group *written)
{
	struct thrift group = { footer };
	thrift_list(&group, 1, THRIFT_STRUCT, written->column_count);
	out_append(footer, &written->chunks);
	thrift_i64(&group, 2, written->raw_size);
	thrift_i64(&group, 3, written->rows);
	thrift_i64(&group, 5, written->start);
	thrift_i64(&group, 6, written->stored_size);
	thrift_end(&group);
}

void describe_file(struct out *footer, const struct parquet *parquet)
{
	struct thrift file = { footer }, pair = { footer };
	thrift_i32(&file, 1, 1);
	describe_schema(&file, parquet);
	thrift_i64(&file, 3, parquet->rows.rows_written);
	thrift_list(&file, 4, THRIFT_STRUCT, parquet->groups.count);
	vec_each(group, &parquet->groups)
		describe_row_group(footer, group);
	thrift_list(&file, 5, THRIFT_STRUCT, 1);
	thrift_text(&pair, 1, parquet->key);
	thrift_text(&pair, 2, parquet->value);
	thrift_end(&pair);
	thrift_text(&file, 6, "perfsift version " PERFSIFT_VERSION);
	/* Readers trust the statistics only if each column says that it is ordered as its type is. */
	thrift_list(&file, 7, THRIFT_STRUCT, all_columns(&parquet->rows));
	for (uint32_t i = 0; i < all_columns(&parquet->rows); i++) {
		struct thrift order = { footer };
		thrift_empty_struct(&order, 1);
		thrift_end(&order);
	}
	thrift_end(&file);
}
