#include "tracepoint/fields.h"

#include "tracepoint/expression.h"

static enum trace_field_kind kind_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char"))
		return TRACE_TEXT;
	bool is_word = field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;
	return field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || !is_word ? TRACE_ARRAY : TRACE_NUMBER;
}

bool trace_fields_list(const struct tep_event *format, bool big_endian, struct arena *arena,
		       struct trace_fields *fields)
{
	size_t count = 0;
	for (const struct tep_format_field *field = format->format.fields; field; field = field->next)
		count++;
	struct trace_field *next = arena_array(arena, struct trace_field, count + 1);
	if (!next)
		return false;
	*fields = (struct trace_fields){ format->system, format->name,	   next,
					 count,		 .format = format, .big_endian = big_endian };
	for (const struct tep_format_field *field = format->format.common_fields; field; field = field->next)
		if (same_text(field->name, "common_flags"))
			fields->flags_offset = (uint32_t)field->offset;
	for (const struct tep_format_field *field = format->format.fields; field; field = field->next) {
		bool has_items = field->flags & TEP_FIELD_IS_ARRAY && count_bits(field->elementsize) == 1 &&
				 field->elementsize <= sizeof(uint64_t);
		*next++ = (struct trace_field){
			field->name,
			field->type,
			kind_of(field),
			(uint32_t)field->offset,
			(uint32_t)field->size,
			.item_size = has_items ? field->elementsize : 1,
			.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
			.is_pointer = field->flags & TEP_FIELD_IS_POINTER,
			.is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
			.is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
			.big_endian = big_endian,
		};
	}
	return true;
}

const struct trace_field *trace_field_named(const struct trace_fields *fields, const char *name)
{
	for (size_t i = 0; i < fields->count; i++)
		if (same_text(fields->list[i].name, name))
			return &fields->list[i];
	return NULL;
}

static uint64_t read_number(const struct trace_field *field, struct span bytes, uint64_t offset, uint32_t size)
{
	struct cursor in = cursor_over(bytes, field->big_endian);
	uint64_t value = payload_number(&in, offset, size);
	uint64_t sign = field->is_signed && size && size < sizeof value ? BIT(8 * size - 1) : 0;
	return (value ^ sign) - sign;
}

uint64_t trace_number(const struct trace_field *field, struct span payload)
{
	return field ? read_number(field, payload, field->offset, field->size) : 0;
}

uint64_t trace_item(const struct trace_field *array, struct span payload, size_t index)
{
	return array ? read_number(array, trace_bytes(array, payload), index * array->item_size, array->item_size) : 0;
}

struct span trace_bytes(const struct trace_field *field, struct span payload)
{
	if (!field)
		return (struct span){ 0 };
	struct cursor in = cursor_over(payload, field->big_endian);
	cursor_seek(&in, field->offset);
	/* An array without a size is the rest of the payload. */
	uint64_t size = field->size ?: cursor_left(&in);
	if (field->is_dynamic) {
		uint32_t place = cursor_u32(&in);
		cursor_seek(&in, bit_field(place, 0, 16) + (field->is_relative ? cursor_position(&in) : 0));
		size = bit_field(place, 16, 16);
	}
	return cursor_bytes(&in, size);
}

struct span trace_text(const struct trace_field *field, struct span payload)
{
	struct span bytes = trace_bytes(field, payload);
	return (struct span){ bytes.data, bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0 };
}

int64_t trace_common_number(const struct trace_fields *fields, const char *name, struct span payload)
{
	for (const struct tep_format_field *field = fields->format->format.common_fields; field; field = field->next) {
		struct trace_field number = { .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
					      .big_endian = fields->big_endian };
		if (same_text(field->name, name) && kind_of(field) == TRACE_NUMBER)
			return (int64_t)read_number(&number, payload, (uint32_t)field->offset, (uint32_t)field->size);
	}
	return 0;
}

bool trace_is_in_interrupt(const struct trace_fields *fields, struct span payload)
{
	enum { HARD_INTERRUPT = 0x08, SOFT_INTERRUPT = 0x10 };
	struct cursor in = cursor_over(payload, false);
	return fields->flags_offset && payload_number(&in, fields->flags_offset, 1) & (HARD_INTERRUPT | SOFT_INTERRUPT);
}
