#pragma once

#include <stdint.h>

struct symbol {
	uint64_t start, end; /* in the object's addresses */
};
