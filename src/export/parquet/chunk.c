/*
 * Encodes one column of a row group as pages. A dictionary's indexes take whole bytes, because zstd finds repeated
 * stacks only in those, and that saves far more than packing their bits would.
 */
#include "export/parquet/chunk.h"

#include <endian.h>
#include <zstd.h>

#include "export/parquet/thrift.h"
#include "export/table/column_walk.h"
#include "export/table/dictionary.h"

enum { ZSTD_LEVEL = 1, PAGE_ENTRIES = 1 << 18 };
enum page_type { PAGE_DATA = 0, PAGE_DICTIONARY = 2 };

/* Definition levels: how much of an entry's path exists. */
enum { ABSENT, PRESENT };
enum { LIST_EMPTY = 1, ITEM_NULL, ITEM_PRESENT };
/* Repetition levels. */
enum { STARTS_ROW, CONTINUES_LIST };

/* Levels, in runs. */
struct levels {
	struct out bytes;
	uint64_t length; /* of the run that is not yet in `bytes` */
	uint8_t level;
};

struct chunk_encoder {
	ZSTD_CCtx *compressor;
	const struct typed_column *column;
	struct column_chunk *chunk;
	bool indexed, failed;

	/* The page in the making. */
	struct levels definitions, repetitions;
	VEC(uint64_t) values; /* or their indexes */
	uint64_t entries;
	struct out page, compressed;

	struct dictionary dictionary;
};

struct chunk_encoder *chunk_encoder_new(void)
{
	struct chunk_encoder *encoder = calloc(1, sizeof *encoder);
	if (encoder && !(encoder->compressor = ZSTD_createCCtx()))
		free(TAKE(encoder));
	return encoder;
}

void chunk_encoder_free(struct chunk_encoder *encoder)
{
	if (!encoder)
		return;
	ZSTD_freeCCtx(encoder->compressor);
	out_free(&encoder->definitions.bytes);
	out_free(&encoder->repetitions.bytes);
	vec_free(&encoder->values);
	out_free(&encoder->page);
	out_free(&encoder->compressed);
	dictionary_free(&encoder->dictionary);
	free(encoder);
}

static void put_little_endian(struct out *out, uint64_t value, size_t size)
{
	value = htole64(value);
	if (out_room(out, sizeof value)) {
		memcpy(out->data + out->size, &value, sizeof value);
		out->size += size;
	}
}

static void end_run(struct levels *levels)
{
	if (levels->length) {
		put_varint(&levels->bytes, levels->length << 1);
		out_char(&levels->bytes, (char)levels->level);
	}
	levels->length = 0;
}

static inline void add_levels(struct levels *levels, uint8_t level, uint64_t count)
{
	if (level != levels->level && count) {
		end_run(levels);
		levels->level = level;
	}
	levels->length += count;
}

static void put_levels(struct out *page, struct levels *levels)
{
	end_run(levels);
	put_little_endian(page, levels->bytes.size, sizeof(uint32_t));
	out_append(page, &levels->bytes);
	levels->bytes.size = 0;
}

/* Compresses encoder->page into `pages`. */
static void put_page(struct chunk_encoder *encoder, enum page_type type, uint64_t count, struct out *pages)
{
	struct out *page = &encoder->page, *compressed = &encoder->compressed;
	size_t room = ZSTD_compressBound(page->size), start = pages->size;
	encoder->failed |= page->failure || page->size > INT32_MAX / 2 || !out_room(compressed, room);
	if (encoder->failed)
		return;
	size_t size =
		ZSTD_compressCCtx(encoder->compressor, compressed->data, room, page->data, page->size, ZSTD_LEVEL);
	if ((encoder->failed = ZSTD_isError(size)))
		return;

	struct thrift header = { pages };
	thrift_i32(&header, 1, type);
	thrift_i32(&header, 2, page->size);
	thrift_i32(&header, 3, size);
	struct thrift details = thrift_struct(&header, type == PAGE_DATA ? 5 : 7);
	thrift_i32(&details, 1, count);
	thrift_i32(&details, 2, type == PAGE_DATA && encoder->indexed ? ENCODING_DICTIONARY : ENCODING_PLAIN);
	if (type == PAGE_DATA) {
		thrift_i32(&details, 3, ENCODING_RLE);
		thrift_i32(&details, 4, ENCODING_RLE);
	}
	thrift_end(&details);
	thrift_end(&header);
	encoder->chunk->raw_size += pages->size - start + page->size;
	out_bytes(pages, compressed->data, size);
	encoder->failed |= pages->failure;
	page->size = 0;
}

/* Signed numbers order as unsigned ones once their top bit is flipped. */
static void note_range(struct chunk_encoder *encoder, uint64_t value)
{
	uint64_t flip = encoder->column->type == TYPED_UINT64 ? 0 : BIT(63);
	struct column_chunk *chunk = encoder->chunk;
	chunk->least = MIN(chunk->least ^ flip, value ^ flip) ^ flip;
	chunk->most = MAX(chunk->most ^ flip, value ^ flip) ^ flip;
}

static void index_values(struct chunk_encoder *encoder)
{
	size_t known = encoder->dictionary.values.entries.count;
	vec_each(value, &encoder->values) {
		uint32_t index = dictionary_index(&encoder->dictionary, *value);
		if (UNLIKELY(index == known)) {
			note_range(encoder, *value);
			known++;
		}
		*value = index;
	}
	encoder->failed |= encoder->dictionary.failed;
}

/* One run: of the only index if there is just one, else of all of them in groups of eight. */
static void put_indexes(struct chunk_encoder *encoder)
{
	struct out *page = &encoder->page;
	size_t count = encoder->values.count, groups = (count + 7) / 8, width = 1;
	index_values(encoder);
	while (encoder->dictionary.values.entries.count > BIT(8 * width))
		width++;
	out_char(page, (char)(8 * width));
	if (count && encoder->dictionary.values.entries.count == 1) {
		put_varint(page, count << 1);
		out_char(page, 0);
	} else if (count) {
		put_varint(page, groups << 1 | 1);
		if (!out_room(page, count * width + sizeof(uint32_t)))
			return;
		char *at = page->data + page->size;
		vec_each(index, &encoder->values) {
			memcpy(at, &(uint32_t){ htole32((uint32_t)*index) }, sizeof(uint32_t));
			at += width;
		}
		page->size += count * width;
		out_repeat(page, 0, (int64_t)((groups * 8 - count) * width));
	}
}

static void put_plain_values(struct chunk_encoder *encoder)
{
	if (encoder->column->type != TYPED_BOOLEAN) {
		vec_each(value, &encoder->values) {
			note_range(encoder, *value);
			put_little_endian(&encoder->page, *value, parquet_number_size(encoder->column->type));
		}
		return;
	}
	for (size_t start = 0; start < encoder->values.count; start += 8) {
		uint64_t bits = 0;
		for (size_t i = start; i < MIN(start + 8, encoder->values.count); i++)
			bits |= encoder->values.items[i] << (i - start);
		out_char(&encoder->page, (char)bits);
	}
}

static void end_data_page(struct chunk_encoder *encoder)
{
	if (encoder->column->flags & TYPED_LIST)
		put_levels(&encoder->page, &encoder->repetitions);
	put_levels(&encoder->page, &encoder->definitions);
	if (encoder->indexed)
		put_indexes(encoder);
	else
		put_plain_values(encoder);
	put_page(encoder, PAGE_DATA, encoder->entries, &encoder->chunk->data_pages);
	encoder->chunk->entries += encoder->entries;
	encoder->chunk->nulls += encoder->entries - encoder->values.count;
	encoder->entries = encoder->values.count = 0;
}

static void put_dictionary_page(struct chunk_encoder *encoder)
{
	vec_each(entry, &encoder->dictionary.values.entries) {
		if (encoder->column->type == TYPED_TEXT)
			put_little_endian(&encoder->page, entry->size, sizeof(uint32_t));
		out_bytes(&encoder->page, entry->data, entry->size);
	}
	put_page(encoder, PAGE_DICTIONARY, encoder->dictionary.values.entries.count, &encoder->chunk->dictionary_page);
}

static inline void add_nulls(struct chunk_encoder *encoder, uint8_t definition, uint64_t rows)
{
	if (encoder->column->flags & TYPED_LIST)
		add_levels(&encoder->repetitions, STARTS_ROW, rows);
	add_levels(&encoder->definitions, definition, rows);
	encoder->entries += rows;
}

static void add_list(struct chunk_encoder *encoder, const uint64_t *items, uint32_t count)
{
	if (!count) {
		add_nulls(encoder, LIST_EMPTY, 1);
		return;
	}
	if (!vec_reserve(&encoder->values, encoder->values.count + count)) {
		encoder->failed = true;
		return;
	}
	add_levels(&encoder->repetitions, STARTS_ROW, 1);
	add_levels(&encoder->repetitions, CONTINUES_LIST, count - 1);
	encoder->entries += count;
	bool text = encoder->column->type == TYPED_TEXT;
	uint64_t *value = encoder->values.items + encoder->values.count;
	uint32_t run_start = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (LIKELY(items[i] || !text)) {
			*value++ = items[i];
			continue;
		}
		add_levels(&encoder->definitions, ITEM_PRESENT, i - run_start);
		add_levels(&encoder->definitions, ITEM_NULL, 1);
		run_start = i + 1;
	}
	add_levels(&encoder->definitions, ITEM_PRESENT, count - run_start);
	encoder->values.count = (size_t)(value - encoder->values.items);
}

static inline void add_value(struct chunk_encoder *encoder, uint64_t value)
{
	add_levels(&encoder->definitions, PRESENT, 1);
	encoder->failed |= !vec_append(&encoder->values, value);
	encoder->entries++;
}

/* A page ends only between rows. */
static inline struct chunk_encoder *before_row(struct chunk_encoder *encoder)
{
	if (UNLIKELY(encoder->entries >= PAGE_ENTRIES))
		end_data_page(encoder);
	return encoder;
}

static inline void take_nulls(void *encoder, size_t rows)
{
	if (rows)
		add_nulls(before_row(encoder), ABSENT, rows);
}

static inline void take_value(void *encoder, uint64_t value)
{
	add_value(before_row(encoder), value);
}

static inline void take_list(void *encoder, const uint64_t *items, uint32_t count)
{
	add_list(before_row(encoder), items, count);
}

bool encode_chunk(struct chunk_encoder *encoder, const struct row_group *group, uint32_t column, uint64_t rows,
		  struct column_chunk *chunk)
{
	const struct typed_column *kind = encoder->column = column_at(group, column);
	bool present = column_has_values(group, column);
	encoder->chunk = chunk;
	dictionary_restart(&encoder->dictionary, kind->type == TYPED_TEXT ? 0 : parquet_number_size(kind->type));
	encoder->indexed = present && kind->type != TYPED_BOOLEAN && !(kind->flags & TYPED_VARIED);
	chunk->least = kind->type == TYPED_UINT64 ? UINT64_MAX : INT64_MAX;
	chunk->most = ~chunk->least;

	if (present)
		walk_column(group, column, (struct cell_visitor){ take_nulls, take_value, take_list }, encoder);
	else
		add_nulls(encoder, ABSENT, rows);
	end_data_page(encoder);
	if (encoder->indexed)
		put_dictionary_page(encoder);
	return !encoder->failed;
}
