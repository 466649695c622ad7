#include <endian.h>

#include "base/parallel.h"
#include "export/parquet/chunk.h"

#define MAGIC "PAR1"

/* A row group ends at either limit. The first is what DuckDB itself writes; the second bounds our memory. */
enum { GROUP_ROWS = 122880, GROUP_WORDS = (32 << 20) / sizeof(uint64_t) };

uint64_t *parquet_set_lists(struct parquet_row *row, uint32_t first_column, uint32_t columns, uint32_t count)
{
	size_t start = row->items.count;
	if (!vec_reserve(&row->items, start + (size_t)columns * count + 1))
		return NULL;
	for (uint32_t i = 0; i < columns; i++, row->items.count += count)
		parquet_set(row, first_column + i, (uint64_t)row->items.count << 32 | count);
	return row->items.items + start;
}

void parquet_pack_row(struct parquet_row *row, struct out *packed)
{
	uint64_t head[ROW_CELLS + PARQUET_MAX_COLUMNS];
	size_t count = ROW_CELLS;
	for (uint64_t left = row->present; left; left &= left - 1)
		head[count++] = row->cells[__builtin_ctzll(left)];
	head[ROW_SIZE] = (uint64_t)count << 32 | (count + row->items.count);
	head[ROW_PRESENT] = row->present;
	out_bytes(packed, head, count * sizeof *head);
	out_bytes(packed, row->items.items, row->items.count * sizeof *head);
	row->present = row->items.count = 0;
}

enum sift_status parquet_add(struct parquet *parquet, const struct out *packed, struct sift_error *err)
{
	TRY_ALLOC(!packed->failure, err);
	const uint64_t *words = (const uint64_t *)packed->data;
	for (size_t at = 0, size; at < packed->size / sizeof *words; at += size) {
		size = (uint32_t)words[at + ROW_SIZE];
		if (parquet->row_starts.count == GROUP_ROWS || parquet->rows.count + size > GROUP_WORDS)
			TRY(parquet_flush(parquet, err));
		TRY_ALLOC(vec_reserve(&parquet->rows, parquet->rows.count + size) &&
				  vec_append(&parquet->row_starts, (uint32_t)parquet->rows.count),
			  err);
		memcpy(parquet->rows.items + parquet->rows.count, words + at, size * sizeof *words);
		parquet->rows.count += size;
		parquet->present |= words[at + ROW_PRESENT];
	}
	return SIFT_OK;
}

static void put(struct parquet *parquet, const void *data, size_t size)
{
	out_bytes(parquet->out, data, size);
	parquet->size += size;
}

static void start_file(struct parquet *parquet)
{
	if (!parquet->size)
		put(parquet, MAGIC, strlen(MAGIC));
}

struct row_group {
	struct parquet *parquet;
	struct column_chunk chunks[PARQUET_MAX_COLUMNS];
	uint32_t order[PARQUET_MAX_COLUMNS];
};

static void row_group_free(struct row_group *group)
{
	for (size_t i = 0; i < COUNT_OF(group->chunks); i++) {
		out_free(&group->chunks[i].dictionary_page);
		out_free(&group->chunks[i].data_pages);
	}
}

static bool encode_column(void *context, size_t index, uint32_t worker)
{
	struct row_group *group = context;
	struct chunk_encoder **encoder = &group->parquet->encoders.items[worker];
	if (!*encoder)
		*encoder = chunk_encoder_new();
	uint32_t column = group->order[index];
	return *encoder && encode_chunk(*encoder, group->parquet, column, &group->chunks[column]);
}

enum sift_status parquet_flush(struct parquet *parquet, struct sift_error *err)
{
	if (!parquet->row_starts.count)
		return SIFT_OK;
	/* Lists take longest, so they start first. */
	AUTO(row_group_free) struct row_group group = { parquet };
	for (uint32_t column = 0, front = 0, back = parquet->column_count; column < parquet->column_count; column++)
		group.order[parquet->columns[column].flags & PARQUET_LIST ? front++ : --back] = column;
	TRY_ALLOC(vec_extend_to(&parquet->encoders, parquet->jobs) &&
			  parallel_for(parquet->jobs, parquet->column_count, encode_column, &group),
		  err);

	start_file(parquet);
	describe_row_group(parquet, group.chunks);
	for (const struct column_chunk *chunk = group.chunks; chunk < group.chunks + parquet->column_count; chunk++) {
		put(parquet, chunk->dictionary_page.data, chunk->dictionary_page.size);
		put(parquet, chunk->data_pages.data, chunk->data_pages.size);
	}
	parquet->row_count += parquet->row_starts.count;
	parquet->group_count++;
	parquet->rows.count = parquet->row_starts.count = parquet->present = 0;
	return out_flush(parquet->out, err);
}

enum sift_status parquet_finish(struct parquet *parquet, struct sift_error *err)
{
	TRY(parquet_flush(parquet, err));
	AUTO(out_free) struct out footer = { 0 };
	describe_file(&footer, parquet);
	TRY_ALLOC(!footer.failure, err);
	uint32_t size = htole32((uint32_t)footer.size);
	start_file(parquet);
	put(parquet, footer.data, footer.size);
	put(parquet, &size, sizeof size);
	put(parquet, MAGIC, strlen(MAGIC));
	return SIFT_OK;
}

void parquet_free(struct parquet *parquet)
{
	vec_each(encoder, &parquet->encoders)
		chunk_encoder_free(*encoder);
	vec_free(&parquet->encoders);
	vec_free(&parquet->rows);
	vec_free(&parquet->row_starts);
	out_free(&parquet->groups);
}
