/*
 * Encodes one column of a row group as pages. A dictionary's indexes take whole bytes, because zstd finds repeated
 * stacks only in those, and that saves far more than packing their bits would.
 */
#include "export/parquet/chunk.h"

#include <endian.h>
#include <zstd.h>

#include "base/interner.h"
#include "export/parquet/thrift.h"

enum { ZSTD_LEVEL = 1, PAGE_ENTRIES = 1 << 18, CACHE_BITS = 14 };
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

struct cached_index {
	uint64_t value;
	uint32_t index, chunk;
};

struct chunk_encoder {
	ZSTD_CCtx *compressor;
	const struct parquet_column *column;
	struct column_chunk *chunk;
	bool indexed, failed;

	/* The page in the making. */
	struct levels definitions, repetitions;
	VEC(uint64_t) values; /* or their indexes */
	uint64_t entries;
	struct out page, compressed;

	struct interner dictionary; /* of the values as the file holds them */
	struct interner pointers;   /* spares reading a text again */
	VEC(uint32_t) by_pointer;
	struct out text;
	uint32_t chunks_begun;
	struct cached_index cache[1 << CACHE_BITS];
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
	vec_free(&encoder->by_pointer);
	out_free(&encoder->text);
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
	uint64_t flip = encoder->column->type == PARQUET_UINT64 ? 0 : BIT(63);
	struct column_chunk *chunk = encoder->chunk;
	chunk->least = MIN(chunk->least ^ flip, value ^ flip) ^ flip;
	chunk->most = MAX(chunk->most ^ flip, value ^ flip) ^ flip;
}

static uint32_t index_of_text(struct chunk_encoder *encoder, uint64_t pointer)
{
	uint32_t id = intern(&encoder->pointers, &pointer, sizeof pointer);
	if (id < encoder->by_pointer.count)
		return encoder->by_pointer.items[id];
	encoder->text.size = 0;
	out_unicode_name(&encoder->text, (const char *)(uintptr_t)pointer);
	uint32_t index = intern(&encoder->dictionary, out_string(&encoder->text), encoder->text.size);
	return id != INTERN_FAILED && !encoder->text.failure && vec_append(&encoder->by_pointer, index) ? index
													: INTERN_FAILED;
}

static uint32_t index_of_number(struct chunk_encoder *encoder, uint64_t value)
{
	uint64_t stored = htole64(value);
	note_range(encoder, value);
	return intern(&encoder->dictionary, &stored, parquet_number_size(encoder->column->type));
}

static void index_values(struct chunk_encoder *encoder)
{
	uint32_t chunk = encoder->chunks_begun;
	vec_each(value, &encoder->values) {
		struct cached_index *cached = &encoder->cache[hash_u64(*value) >> (64 - CACHE_BITS)];
		if (UNLIKELY(cached->value != *value || cached->chunk != chunk)) {
			uint32_t index = encoder->column->type == PARQUET_TEXT ? index_of_text(encoder, *value)
									       : index_of_number(encoder, *value);
			encoder->failed |= index == INTERN_FAILED;
			*cached = (struct cached_index){ *value, index, chunk };
		}
		*value = cached->index;
	}
}

/* One run: of the only index if there is just one, else of all of them in groups of eight. */
static void put_indexes(struct chunk_encoder *encoder)
{
	struct out *page = &encoder->page;
	size_t count = encoder->values.count, groups = (count + 7) / 8, width = 1;
	index_values(encoder);
	while (encoder->dictionary.entries.count > BIT(8 * width))
		width++;
	out_char(page, (char)(8 * width));
	if (count && encoder->dictionary.entries.count == 1) {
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
	if (encoder->column->type != PARQUET_BOOLEAN) {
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
	if (encoder->column->flags & PARQUET_LIST)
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
	vec_each(entry, &encoder->dictionary.entries) {
		if (encoder->column->type == PARQUET_TEXT)
			put_little_endian(&encoder->page, entry->size, sizeof(uint32_t));
		out_bytes(&encoder->page, entry->data, entry->size);
	}
	put_page(encoder, PAGE_DICTIONARY, encoder->dictionary.entries.count, &encoder->chunk->dictionary_page);
}

static inline void add_nulls(struct chunk_encoder *encoder, uint8_t definition, uint64_t rows)
{
	if (encoder->column->flags & PARQUET_LIST)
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
	bool text = encoder->column->type == PARQUET_TEXT;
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

static inline __attribute__((always_inline)) void prefetch_list(const uint64_t *items, uint32_t count)
{
	enum { ITEMS_PER_LINE = 8, MOST_ITEMS = 64 };
	for (uint32_t i = 0; i < MIN(count, MOST_ITEMS) + ITEMS_PER_LINE; i += ITEMS_PER_LINE)
		__builtin_prefetch(items + i);
}

static void add_rows(struct chunk_encoder *encoder, const struct parquet *parquet, uint32_t column)
{
	enum { ROWS_AHEAD = 16 };
	const uint32_t *starts = parquet->row_starts.items;
	size_t count = parquet->row_starts.count;
	uint64_t before = 0;
	uint32_t place = ROW_CELLS;
	for (size_t i = 0; i < count; i++) {
		const uint64_t *row = parquet->rows.items + starts[i];
		const uint64_t *ahead = parquet->rows.items + starts[MIN(i + ROWS_AHEAD, count - 1)];
		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + place);
		if (encoder->entries >= PAGE_ENTRIES)
			end_data_page(encoder);
		if (!(row[ROW_PRESENT] & BIT(column))) {
			add_nulls(encoder, ABSENT, 1);
			continue;
		}
		if (before != (row[ROW_PRESENT] & (BIT(column) - 1))) {
			before = row[ROW_PRESENT] & (BIT(column) - 1);
			place = ROW_CELLS + count_bits(before);
		}
		uint64_t cell = row[place];
		if (encoder->column->flags & PARQUET_LIST) {
			const uint64_t *soon = parquet->rows.items + starts[MIN(i + ROWS_AHEAD / 2, count - 1)];
			if (soon[ROW_PRESENT] == row[ROW_PRESENT])
				prefetch_list(items_of(soon, soon[place]), (uint32_t)soon[place]);
			add_list(encoder, items_of(row, cell), (uint32_t)cell);
		} else {
			add_value(encoder, cell);
		}
	}
}

static void add_sparse_rows(struct chunk_encoder *encoder, const struct parquet *parquet,
			    const struct sparse_column *sparse)
{
	size_t next = 0;
	vec_each(cell, &sparse->cells) {
		if (encoder->entries >= PAGE_ENTRIES)
			end_data_page(encoder);
		add_nulls(encoder, ABSENT, cell->row - next);
		next = cell->row + 1;
		const uint64_t *row = parquet->rows.items + parquet->row_starts.items[cell->row];
		if (sparse->column.flags & PARQUET_LIST)
			add_list(encoder, items_of(row, cell->value), (uint32_t)cell->value);
		else
			add_value(encoder, cell->value);
	}
	add_nulls(encoder, ABSENT, parquet->row_starts.count - next);
}

bool encode_chunk(struct chunk_encoder *encoder, const struct parquet *parquet, uint32_t column, uint64_t rows,
		  struct column_chunk *chunk)
{
	const struct parquet_column *kind = encoder->column = column_at(parquet, column);
	const struct sparse_column *sparse =
		column < parquet->column_count ? NULL : &parquet->sparse.items[column - parquet->column_count];
	bool present = sparse ? sparse->cells.count : parquet->present & BIT(column);
	encoder->chunk = chunk;
	encoder->chunks_begun++;
	encoder->indexed = present && kind->type != PARQUET_BOOLEAN && !(kind->flags & PARQUET_VARIED);
	chunk->least = kind->type == PARQUET_UINT64 ? UINT64_MAX : INT64_MAX;
	chunk->most = ~chunk->least;

	if (!present)
		add_nulls(encoder, ABSENT, rows);
	else if (sparse)
		add_sparse_rows(encoder, parquet, sparse);
	else
		add_rows(encoder, parquet, column);
	end_data_page(encoder);
	if (encoder->indexed)
		put_dictionary_page(encoder);
	interner_free(&encoder->dictionary);
	interner_free(&encoder->pointers);
	encoder->by_pointer.count = 0;
	return !encoder->failed;
}
