#pragma once

#include "base/util.h"

enum { BUILD_ID_MAX_SIZE = 20, BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX_SIZE + 1 };

struct build_id {
	uint8_t bytes[BUILD_ID_MAX_SIZE]; /* zero past `size` */
	uint8_t size;			  /* 0 if there is none */
};

/* Longer ids are cut, as the recorder cuts them. */
struct build_id build_id_from(struct span bytes);
/* Old recorders padded short ids with zeros and left out the size, so sizes are not compared. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Writes lower-case hex and gives `text`. */
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
