/* One record of a recording, not yet parsed. */
#pragma once

#include "base/cursor.h"
#include "file/format.h"

struct record {
	const uint8_t *data; /* `size` bytes, the header included, and then `extra_size` more */
	struct chunk *chunk; /* which holds the bytes; see file/read/stream.h */
	uint64_t offset;     /* in its file; for a compressed record, that of the record which completed it */
	uint32_t type;
	uint16_t misc, size;
	uint32_t extra_size; /* AUXTRACE and TRACING_DATA are followed by bytes that their size leaves out */
	uint16_t part;	     /* which file of a directory holds it: an index for recording_part_path() */
	bool big_endian;
	bool unpacked; /* it was in a compressed record */
	bool adopted;  /* opening the recording has already taken what this says about the header */
};

/* Sets `data`, `type`, `misc` and `size`. The last three are 0 as far as the bytes are too few. */
static inline void record_read_header(struct record *record, struct span bytes)
{
	struct cursor in = cursor_over(bytes, record->big_endian);
	record->data = bytes.data;
	record->type = cursor_u32(&in);
	record->misc = cursor_u16(&in);
	record->size = cursor_u16(&in);
}

static inline bool is_compressed_record(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* A cursor just after the header. Its positions count from the record's start. */
static inline struct cursor record_body(const struct record *record)
{
	struct cursor in = cursor_over((struct span){ record->data, record->size }, record->big_endian);
	cursor_skip(&in, RECORD_HEADER_SIZE);
	return in;
}

/* The bytes that a record says follow it, outside its size. simpleperf counts its tracing data in the size. */
static inline uint64_t record_extra_size(const struct record *record)
{
	struct cursor in = record_body(record);
	if (record->type == RECORD_AUXTRACE)
		return cursor_u64(&in);
	return record->type == RECORD_TRACING_DATA && record->size <= 2 * RECORD_HEADER_SIZE ? cursor_u32(&in) : 0;
}

static inline struct span record_extra(const struct record *record)
{
	return (struct span){ record->data + record->size, record->extra_size };
}

static inline enum cpu_mode record_mode(const struct record *record)
{
	return (enum cpu_mode)(record->misc & MISC_MODE_MASK);
}
