/* What the two kinds of unwind table have in common. */
#pragma once

#include "base/cursor.h"
#include "unwind/rule.h"

enum table_result { TABLE_FOUND, TABLE_NO_ENTRY, TABLE_BROKEN };

struct unwind_section {
	struct span bytes;
	uint64_t address; /* as linked, like all addresses here */
	bool big_endian;
	uint8_t address_size; /* 4 or 8 */
};
