/* A column of a table with a row for each sample or record, whatever the table's format. */
#pragma once

#include "base/util.h"

enum column_type {
	TYPED_TEXT, /* a pointer to a name, which must last until its row is written; it is made valid UTF-8 */
	TYPED_BOOLEAN,
	TYPED_INT32,
	TYPED_INT64,
	TYPED_UINT64,
	TYPED_TIMESTAMP, /* microseconds since 1970, in UTC */
};

enum {
	TYPED_LIST = 1 << 0,
	TYPED_VARIED = 1 << 1, /* its numbers seldom repeat, so a dictionary is of no use */
};

/* Every column may be null. A list of structs is a run of lists with one name, and a `member` each. */
struct typed_column {
	const char *name;
	enum column_type type;
	uint32_t flags;
	const char *member;
};
