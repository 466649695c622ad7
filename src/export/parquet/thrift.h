/* Thrift's compact protocol, in which Parquet describes its pages and files. Fields are written by rising id. */
#pragma once

#include "base/numbers.h"
#include "base/out.h"

enum thrift_type {
	THRIFT_TRUE = 1,
	THRIFT_FALSE,
	THRIFT_I8,
	THRIFT_I32 = 5,
	THRIFT_I64,
	THRIFT_BYTES = 8,
	THRIFT_LIST,
	THRIFT_STRUCT = 12,
};

/* A struct that is being written. As an item of a list, or at the top, it starts as { out }. */
struct thrift {
	struct out *out;
	uint32_t last_id;
};

/* An item of a list. No number in Parquet's metadata is negative. */
static inline void thrift_put_number(struct out *out, uint64_t value)
{
	put_varint(out, value << 1);
}

static inline void thrift_put_bytes(struct out *out, const void *data, size_t size)
{
	put_varint(out, size);
	out_bytes(out, data, size);
}

/* `id` is at most 15 above the last. For a boolean this is all. */
static inline void thrift_field(struct thrift *thrift, uint32_t id, enum thrift_type type)
{
	out_char(thrift->out, (char)((id - thrift->last_id) << 4 | type));
	thrift->last_id = id;
}

static inline void thrift_i32(struct thrift *thrift, uint32_t id, uint64_t value)
{
	thrift_field(thrift, id, THRIFT_I32);
	thrift_put_number(thrift->out, value);
}

static inline void thrift_i64(struct thrift *thrift, uint32_t id, uint64_t value)
{
	thrift_field(thrift, id, THRIFT_I64);
	thrift_put_number(thrift->out, value);
}

static inline void thrift_bytes(struct thrift *thrift, uint32_t id, const void *data, size_t size)
{
	thrift_field(thrift, id, THRIFT_BYTES);
	thrift_put_bytes(thrift->out, data, size);
}

static inline void thrift_text(struct thrift *thrift, uint32_t id, const char *text)
{
	thrift_bytes(thrift, id, text, strlen(text));
}

/* The items follow. */
static inline void thrift_list(struct thrift *thrift, uint32_t id, enum thrift_type type, size_t count)
{
	thrift_field(thrift, id, THRIFT_LIST);
	out_char(thrift->out, (char)(MIN(count, 15) << 4 | type));
	if (count >= 15)
		put_varint(thrift->out, count);
}

static inline struct thrift thrift_struct(struct thrift *thrift, uint32_t id)
{
	thrift_field(thrift, id, THRIFT_STRUCT);
	return (struct thrift){ thrift->out };
}

static inline void thrift_end(const struct thrift *thrift)
{
	out_char(thrift->out, 0);
}

static inline void thrift_empty_struct(struct thrift *thrift, uint32_t id)
{
	thrift_field(thrift, id, THRIFT_STRUCT);
	out_char(thrift->out, 0);
}
