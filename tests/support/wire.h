/* Reads protobuf's wire format by field numbers, without any definition. */
#pragma once

#include "support/files.h"

struct wire_field {
	bool found;
	uint64_t number;
	struct span bytes;
};

uint64_t take_varint(struct span *in);
/* Takes all up to and with the next field of this id. */
struct wire_field take_field(struct span *message, uint32_t id);
struct wire_field nth(struct span message, uint32_t id, uint64_t index);

#define each_field(item, message, id)                                                                                  \
	for (struct wire_field item, rest_##item = { .bytes = (message) };                                             \
	     (item = take_field(&rest_##item.bytes, id)).found;)

static inline uint64_t number(struct span message, uint32_t id)
{
	return nth(message, id, 0).number;
}
