#include "base/build_id.h"

#include <stdio.h>

struct build_id build_id_from(struct span bytes)
{
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, BUILD_ID_MAX_SIZE) };
	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !a->size == !b->size && memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
