#include <endian.h>
#include <errno.h>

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

bool parquet_set_sparse(struct parquet_row *row, uint32_t index, uint64_t value)
{
	return vec_append(&row->sparse, index) && vec_append(&row->sparse, value);
}

uint64_t *parquet_set_sparse_list(struct parquet_row *row, uint32_t index, uint32_t count)
{
	uint64_t *items = parquet_set_lists(row, SPARSE_PAIRS, 1, count);
	return items && parquet_set_sparse(row, index, row->cells[SPARSE_PAIRS]) ? items : NULL;
}

static void list_sparse_pairs(struct parquet_row *row, struct out *packed)
{
	uint64_t *pairs = parquet_set_lists(row, SPARSE_PAIRS, 1, (uint32_t)row->sparse.count);
	if (pairs)
		memcpy(pairs, row->sparse.items, row->sparse.count * sizeof *pairs);
	else
		packed->failure = ENOMEM;
	row->sparse.count = 0;
}

void parquet_pack_row(struct parquet_row *row, struct out *packed)
{
	if (row->sparse.count)
		list_sparse_pairs(row, packed);
	uint64_t head[ROW_CELLS + COUNT_OF(row->cells)];
	size_t count = ROW_CELLS;
	for (uint64_t left = row->present; left; left &= left - 1)
		head[count++] = row->cells[__builtin_ctzll(left)];
	head[ROW_SIZE] = (uint64_t)count << 32 | (count + row->items.count);
	head[ROW_PRESENT] = row->present;
	out_bytes(packed, head, count * sizeof *head);
	out_bytes(packed, row->items.items, row->items.count * sizeof *head);
	row->present = row->items.count = 0;
}

void parquet_row_free(struct parquet_row *row)
{
	vec_free(&row->items);
	vec_free(&row->sparse);
}

bool parquet_add_sparse_column(struct parquet *parquet, struct parquet_column column)
{
	return vec_append(&parquet->sparse, (struct sparse_column){ column });
}

/* Of the last row that waits. */
static bool deal_sparse_cells(struct parquet *parquet, const uint64_t *row)
{
	uint64_t list = row[(row[ROW_SIZE] >> 32) - 1];
	uint32_t index = (uint32_t)parquet->row_starts.count - 1;
	for (const uint64_t *pair = items_of(row, list), *end = pair + (uint32_t)list; pair < end; pair += 2)
		if (!vec_append(&parquet->sparse.items[pair[0]].cells, (struct sparse_cell){ pair[1], index }))
			return false;
	return true;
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
		TRY_ALLOC(!(words[at + ROW_PRESENT] & BIT(SPARSE_PAIRS)) || deal_sparse_cells(parquet, words + at),
			  err);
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

/* The chunks that a row group still lacks. */
struct encoding_work {
	struct parquet *parquet;
	const struct written_group *group;
	VEC(struct column_chunk) chunks;
	VEC(uint32_t) order;
};

static void encoding_work_free(struct encoding_work *work)
{
	vec_each(chunk, &work->chunks) {
		out_free(&chunk->dictionary_page);
		out_free(&chunk->data_pages);
	}
	vec_free(&work->chunks);
	vec_free(&work->order);
}

static bool encode_column(void *context, size_t index, uint32_t worker)
{
	struct encoding_work *work = context;
	struct chunk_encoder **encoder = &work->parquet->encoders.items[worker];
	if (!*encoder)
		*encoder = chunk_encoder_new();
	uint32_t chunk = work->order.items[index];
	return *encoder && encode_chunk(*encoder, work->parquet, work->group->column_count + chunk, work->group->rows,
					&work->chunks.items[chunk]);
}

static enum sift_status complete_group(struct parquet *parquet, struct written_group *group, struct sift_error *err)
{
	uint32_t count = all_columns(parquet) - group->column_count;
	if (!count)
		return SIFT_OK;
	AUTO(encoding_work_free) struct encoding_work work = { parquet, group };
	TRY_ALLOC(vec_extend_to(&work.chunks, count) && vec_extend_to(&work.order, count), err);
	/* Lists take longest, so they start first. */
	for (uint32_t i = 0, front = 0, back = count; i < count; i++)
		work.order.items[column_at(parquet, group->column_count + i)->flags & PARQUET_LIST ? front++ : --back] =
			i;
	TRY_ALLOC(vec_extend_to(&parquet->encoders, parquet->jobs) &&
			  parallel_for(parquet->jobs, count, encode_column, &work),
		  err);
	vec_each(chunk, &work.chunks) {
		describe_next_chunk(group, parquet, chunk);
		put(parquet, chunk->dictionary_page.data, chunk->dictionary_page.size);
		put(parquet, chunk->data_pages.data, chunk->data_pages.size);
	}
	return SIFT_OK;
}

enum sift_status parquet_flush(struct parquet *parquet, struct sift_error *err)
{
	if (!parquet->row_starts.count)
		return SIFT_OK;
	start_file(parquet);
	struct written_group group = { .rows = parquet->row_starts.count, .start = parquet->size };
	TRY_ALLOC(vec_append(&parquet->groups, group), err);
	TRY(complete_group(parquet, &vec_last(&parquet->groups), err));
	parquet->row_count += group.rows;
	parquet->rows.count = parquet->row_starts.count = parquet->present = 0;
	vec_each(sparse, &parquet->sparse)
		vec_free(&sparse->cells);
	return out_flush(parquet->out, err);
}

enum sift_status parquet_finish(struct parquet *parquet, struct sift_error *err)
{
	TRY(parquet_flush(parquet, err));
	/* The nulls of columns that came later need not lie beside the rest of their group. */
	vec_each(group, &parquet->groups)
		TRY(complete_group(parquet, group, err));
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
	vec_each(sparse, &parquet->sparse)
		vec_free(&sparse->cells);
	vec_free(&parquet->sparse);
	vec_each(group, &parquet->groups)
		out_free(&group->chunks);
	vec_free(&parquet->groups);
}
