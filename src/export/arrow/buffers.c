#include "export/arrow/buffers.h"

#include "export/table/column_walk.h"

static uint8_t *new_bitmap(struct column_builder *builder, size_t bits)
{
	return arena_array(&builder->arena, uint8_t, bits / 8 + 1);
}

static inline void set_bit(uint8_t *bitmap, size_t index, bool value)
{
	bitmap[index / 8] |= (uint8_t)(value << index % 8);
}

static inline void take_nulls(void *context, size_t rows)
{
	struct column_builder *builder = context;
	for (builder->nulls += rows; rows; rows--) {
		if (builder->offsets)
			builder->offsets[++builder->row] = (int32_t)builder->values.count;
		else
			builder->values.items[builder->row++] = 0;
	}
}

static inline void take_value(void *context, uint64_t value)
{
	struct column_builder *builder = context;
	size_t row = builder->row++;
	builder->values.items[row] = value;
	set_bit(builder->validity, row, true);
}

static inline void take_list(void *context, const uint64_t *items, uint32_t count)
{
	struct column_builder *builder = context;
	if (!vec_reserve(&builder->values, builder->values.count + count)) {
		builder->failed = true;
		return;
	}
	memcpy(builder->values.items + builder->values.count, items, count * sizeof *items);
	builder->values.count += count;
	set_bit(builder->validity, builder->row, true);
	builder->offsets[++builder->row] = (int32_t)builder->values.count;
}

/* Its nulls come last. */
static bool put_dictionary(struct column_builder *builder, struct value_buffers *buffers)
{
	const struct interner *texts = &builder->dictionary.values;
	size_t size = 0, count = texts->entries.count + buffers->text_nulls;
	vec_each(text, &texts->entries)
		size += text->size;
	int32_t *offsets = arena_array(&builder->arena, int32_t, count + 1);
	uint8_t *validity = new_bitmap(builder, count);
	char *bytes = size <= INT32_MAX ? arena_alloc(&builder->arena, size) : NULL;
	if (!offsets || !validity || !bytes || builder->dictionary.failed)
		return false;
	offsets[count] = (int32_t)size;
	for (size_t i = 0; i < texts->entries.count; i++) {
		struct span text = texts->entries.items[i];
		memcpy(bytes + offsets[i], text.data, text.size);
		offsets[i + 1] = offsets[i] + (int32_t)text.size;
		set_bit(validity, i, true);
	}
	buffers->text_count = count;
	buffers->text_validity = validity;
	buffers->text_offsets = offsets;
	buffers->texts = bytes;
	return true;
}

/*
 * A null text is a null pointer. In a list it becomes a null entry of the dictionary, not a null index: on those,
 * DuckDB 1.5 writes past the end of a buffer. Elsewhere it must be a null index, which pandas needs.
 */
static bool put_texts(struct column_builder *builder, bool is_list, struct value_buffers *buffers)
{
	const uint64_t *pointers = builder->values.items;
	size_t count = buffers->count, nulls = 0;
	uint32_t *indexes = arena_alloc(&builder->arena, count * sizeof *indexes);
	if (!(buffers->data = indexes))
		return false;
	dictionary_restart(&builder->dictionary, 0);
	for (size_t i = 0; i < count; i++) {
		indexes[i] = pointers[i] ? dictionary_index(&builder->dictionary, pointers[i]) : 0;
		nulls += !pointers[i];
	}
	buffers->text_nulls = is_list && nulls;
	uint32_t null_index = (uint32_t)builder->dictionary.values.entries.count;
	for (size_t i = 0; buffers->text_nulls && i < count; i++)
		indexes[i] = pointers[i] ? indexes[i] : null_index;
	return put_dictionary(builder, buffers);
}

/* NULL when memory runs out. */
static const void *put_numbers(struct column_builder *builder, enum column_type type, size_t count)
{
	const uint64_t *values = builder->values.items;
	if (type == TYPED_BOOLEAN) {
		uint8_t *bits = new_bitmap(builder, count);
		for (size_t i = 0; bits && i < count; i++)
			set_bit(bits, i, values[i] != 0);
		return bits;
	}
	if (type != TYPED_INT32)
		return arena_copy(&builder->arena, values, count * sizeof *values);
	uint32_t *narrow = arena_alloc(&builder->arena, count * sizeof *narrow);
	for (size_t i = 0; narrow && i < count; i++)
		narrow[i] = (uint32_t)values[i];
	return narrow;
}

bool build_column(struct column_builder *builder, const struct row_group *rows, uint32_t column,
		  struct column_buffers *buffers)
{
	const struct typed_column *kind = column_at(rows, column);
	size_t count = rows->starts.count;
	bool is_list = kind->flags & TYPED_LIST;
	builder->row = builder->nulls = builder->values.count = 0;
	builder->validity = new_bitmap(builder, count);
	builder->offsets = is_list ? arena_array(&builder->arena, int32_t, count + 1) : NULL;
	if (!builder->validity || (is_list && !builder->offsets) || !vec_reserve(&builder->values, count))
		return false;
	walk_column(rows, column, (struct cell_visitor){ take_nulls, take_value, take_list }, builder);
	if (builder->failed)
		return false;

	struct value_buffers *values = &buffers->values;
	if (is_list)
		*buffers = (struct column_buffers){
			{ builder->values.count }, builder->nulls, builder->validity, builder->offsets
		};
	else
		*values = (struct value_buffers){ count, builder->nulls, builder->validity };
	if (kind->type == TYPED_TEXT)
		return put_texts(builder, is_list, values);
	return (values->data = put_numbers(builder, kind->type, values->count));
}

struct column_buffers null_column(const struct row_group *rows, uint32_t column, const void *zeros)
{
	size_t count = rows->starts.count, values = column_at(rows, column)->flags & TYPED_LIST ? 0 : count;
	return (struct column_buffers){
		{ values, values, zeros, zeros, .text_offsets = zeros, .texts = zeros }, count, zeros, zeros
	};
}

void column_builder_free(struct column_builder *builder)
{
	arena_free(&builder->arena);
	vec_free(&builder->values);
	dictionary_free(&builder->dictionary);
}
