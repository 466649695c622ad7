#include "support/wire.h"

uint64_t take_varint(struct span *in)
{
	uint64_t value = 0;
	for (uint32_t shift = 0;; shift += 7) {
		assert_true(in->size-- && shift < 64);
		value |= (uint64_t)(*in->data & 0x7f) << shift;
		if (!(*in->data++ & 0x80))
			return value;
	}
}

struct wire_field take_field(struct span *message, uint32_t id)
{
	while (message->size) {
		uint64_t tag = take_varint(message);
		struct wire_field field = { true, take_varint(message) };
		assert_true(tag % 8 == 0 || (tag % 8 == 2 && field.number <= message->size));
		field.bytes = (struct span){ message->data, tag % 8 ? field.number : 0 };
		*message = (struct span){ message->data + field.bytes.size, message->size - field.bytes.size };
		if (tag / 8 == id)
			return field;
	}
	return (struct wire_field){ 0 };
}

struct wire_field nth(struct span message, uint32_t id, uint64_t index)
{
	each_field(field, message, id)
		if (!index--)
			return field;
	return (struct wire_field){ 0 };
}
