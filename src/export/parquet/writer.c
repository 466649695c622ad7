#include <endian.h>

#include "base/parallel.h"
#include "export/parquet/chunk.h"

#define MAGIC "PAR1"

/* What DuckDB itself writes. */
enum { GROUP_ROWS = 122880 };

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
	return *encoder && encode_chunk(*encoder, &work->parquet->rows, work->group->column_count + chunk,
					work->group->rows, &work->chunks.items[chunk]);
}

static enum sift_status complete_group(struct parquet *parquet, struct written_group *group, struct sift_error *err)
{
	uint32_t count = all_columns(&parquet->rows) - group->column_count;
	if (!count)
		return SIFT_OK;
	AUTO(encoding_work_free) struct encoding_work work = { parquet, group };
	TRY_ALLOC(vec_extend_to(&work.chunks, count) && vec_extend_to(&work.order, count), err);
	/* Lists take longest, so they start first. */
	for (uint32_t i = 0, front = 0, back = count; i < count; i++)
		work.order.items[column_at(&parquet->rows, group->column_count + i)->flags & TYPED_LIST ? front++
													: --back] = i;
	TRY_ALLOC(vec_extend_to(&parquet->encoders, parquet->rows.jobs) &&
			  parallel_for(parquet->rows.jobs, count, encode_column, &work),
		  err);
	vec_each(chunk, &work.chunks) {
		describe_next_chunk(group, parquet, chunk);
		put(parquet, chunk->dictionary_page.data, chunk->dictionary_page.size);
		put(parquet, chunk->data_pages.data, chunk->data_pages.size);
	}
	return SIFT_OK;
}

static enum sift_status write_group(void *format, struct sift_error *err)
{
	struct parquet *parquet = format;
	start_file(parquet);
	struct written_group group = { .rows = parquet->rows.starts.count, .start = parquet->size };
	TRY_ALLOC(vec_append(&parquet->groups, group), err);
	TRY(complete_group(parquet, &vec_last(&parquet->groups), err));
	return out_flush(parquet->out, err);
}

void parquet_start(struct parquet *parquet, struct out *out, const char *key, const char *value)
{
	*parquet = (struct parquet){ { write_group, parquet, GROUP_ROWS }, out, key, value };
}

enum sift_status parquet_finish(struct parquet *parquet, struct sift_error *err)
{
	TRY(row_group_flush(&parquet->rows, err));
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
	row_group_free(&parquet->rows);
	vec_each(group, &parquet->groups)
		out_free(&group->chunks);
	vec_free(&parquet->groups);
}
