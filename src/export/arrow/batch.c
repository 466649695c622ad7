#include "base/parallel.h"
#include "export/arrow/arrow.h"
#include "export/arrow/buffers.h"
#include "export/arrow/tree.h"

enum { USUAL_ROWS = 1 << 17, MOST_CELLS = 1 << 24 };
/* Less is done before a thread has started. */
enum { WORDS_PER_JOB = 1 << 16 };

struct batch_work {
	struct arrow_table *table;
	struct tree *tree;
	VEC(uint32_t) filled;		    /* the columns that have values */
	VEC(struct column_buffers) buffers; /* by column */
};

static void batch_work_free(struct batch_work *work)
{
	vec_free(&work->filled);
	vec_free(&work->buffers);
	if (work->tree)
		tree_release(work->tree);
}

/* The nulls share one buffer, as most columns of most recordings are all null. */
static bool plan_columns(struct batch_work *work)
{
	const struct row_group *rows = &work->table->rows;
	const void *zeros = NULL;
	vec_each(field, &work->table->fields) {
		for (uint32_t column = *field, end = column + field_width(rows, column); column < end; column++) {
			if (column_has_values(rows, column)) {
				if (!vec_append(&work->filled, column))
					return false;
				continue;
			}
			if (!zeros && !(zeros = arena_array(&work->tree->arena, uint64_t, rows->starts.count + 1)))
				return false;
			work->buffers.items[column] = null_column(rows, column, zeros);
		}
	}
	return true;
}

static bool fill_column(void *context, size_t index, uint32_t worker)
{
	struct batch_work *work = context;
	struct column_builder **builder = &work->table->builders.items[worker];
	uint32_t column = work->filled.items[index];
	if (!*builder)
		*builder = calloc(1, sizeof **builder);
	return *builder && build_column(*builder, &work->table->rows, column, &work->buffers.items[column]);
}

static bool fill_columns(struct batch_work *work)
{
	struct arrow_table *table = work->table;
	uint32_t jobs = (uint32_t)MIN(table->rows.jobs, table->rows.words.count / WORDS_PER_JOB + 1);
	if (!vec_extend_to(&work->buffers, all_columns(&table->rows)) || !vec_extend_to(&table->builders, jobs) ||
	    !plan_columns(work) || !parallel_for(jobs, work->filled.count, fill_column, work))
		return false;
	vec_each(builder, &table->builders)
		if (*builder)
			arena_adopt(&work->tree->arena, &(*builder)->arena);
	return true;
}

static void release_array(struct ArrowArray *array)
{
	RELEASE_NODE(array);
}

struct node_shape {
	size_t length, nulls, children;
	uint32_t buffer_count;
	const void *buffers[3]; /* the first is the validity */
};

/* This and the next give false when memory runs out. */
static bool start_node(struct tree *tree, struct ArrowArray *node, struct node_shape shape)
{
	if (!shape.nulls)
		shape.buffers[0] = NULL;
	*node = (struct ArrowArray){ (int64_t)shape.length,
				     (int64_t)shape.nulls,
				     .n_buffers = shape.buffer_count,
				     .buffers = arena_copy(&tree->arena, shape.buffers, sizeof shape.buffers),
				     .release = release_array,
				     .private_data = tree_hold(tree) };
	return node->buffers && (!shape.children || ADD_CHILDREN(node, &tree->arena, shape.children));
}

static bool put_values(struct tree *tree, struct ArrowArray *node, enum column_type type,
		       const struct value_buffers *values)
{
	if (!start_node(tree, node,
			(struct node_shape){ values->count, values->nulls, 0, 2, { values->validity, values->data } }))
		return false;
	const struct node_shape texts = { values->text_count,
					  values->text_nulls,
					  0,
					  3,
					  { values->text_validity, values->text_offsets, values->texts } };
	return type != TYPED_TEXT || ((node->dictionary = arena_new(&tree->arena, struct ArrowArray)) &&
				      start_node(tree, node->dictionary, texts));
}

static bool put_field(struct batch_work *work, struct ArrowArray *node, uint32_t first)
{
	const struct row_group *rows = &work->table->rows;
	const struct typed_column *column = column_at(rows, first);
	const struct column_buffers *buffers = &work->buffers.items[first];
	struct tree *tree = work->tree;
	if (!(column->flags & TYPED_LIST))
		return put_values(tree, node, column->type, &buffers->values);
	if (!start_node(tree, node,
			(struct node_shape){
				rows->starts.count, buffers->nulls, 1, 2, { buffers->validity, buffers->offsets } }))
		return false;
	struct ArrowArray *item = node->children[0];
	if (!column->member)
		return put_values(tree, item, column->type, &buffers->values);
	bool made =
		start_node(tree, item, (struct node_shape){ buffers->values.count, 0, field_width(rows, first), 1 });
	for (int64_t i = 0; made && i < item->n_children; i++)
		made = put_values(tree, item->children[i], column[i].type, &buffers[i].values);
	return made;
}

static enum sift_status write_batch(void *format, struct sift_error *err)
{
	struct arrow_table *table = format;
	AUTO(batch_work_free) struct batch_work work = { table, tree_new() };
	TRY_ALLOC(work.tree && fill_columns(&work), err);
	struct ArrowArray batch;
	bool made = start_node(work.tree, &batch,
			       (struct node_shape){ table->rows.starts.count, 0, table->fields.count, 1 });
	for (int64_t i = 0; made && i < batch.n_children; i++)
		made = put_field(&work, batch.children[i], table->fields.items[i]);
	if (made)
		return table->sink(table->context, &batch, err);
	batch.release(&batch);
	return no_memory(err);
}

void arrow_table_start(struct arrow_table *table, batch_sink *sink, void *context)
{
	*table = (struct arrow_table){ { write_batch, table, USUAL_ROWS }, .sink = sink, .context = context };
}

/* A sparse column takes room in every row of a batch, which the limit on a row group's size does not see. */
void arrow_table_limit_rows(struct arrow_table *table, uint32_t most_rows)
{
	table->rows.most_rows = (uint32_t)MIN(most_rows ?: USUAL_ROWS, MOST_CELLS / (table->fields.count + 1) + 1);
}

void arrow_table_free(struct arrow_table *table)
{
	vec_each(builder, &table->builders) {
		if (*builder)
			column_builder_free(*builder);
		free(*builder);
	}
	vec_free(&table->builders);
	vec_free(&table->fields);
	row_group_free(&table->rows);
}
