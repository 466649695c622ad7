/*
 * The fields of tracepoint payloads, by name. Their places and sizes differ between kernels and architectures, so they
 * always come from the recorded format. A read outside the payload gives 0 or nothing.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

struct tep_event;

enum trace_field_kind { TRACE_NUMBER, TRACE_TEXT, TRACE_ARRAY };

struct trace_field {
	const char *name, *type;
	enum trace_field_kind kind;
	uint32_t offset, size;
	uint32_t item_size; /* of an array */
	bool is_signed, is_pointer;
	bool is_dynamic;  /* it holds the place and length of its bytes */
	bool is_relative; /* and that place counts from the field's end */
	bool big_endian;
};

/* Of one tracepoint, without the common_ fields. */
struct trace_fields {
	const char *system, *name; /* such as "sched" and "sched_switch" */
	const struct trace_field *list;
	size_t count;
	uint32_t flags_offset; /* of common_flags, or 0 */
	const struct tep_event *format;
	bool big_endian;
};

/* `format` must outlive the result. False when memory runs out. */
MUST_CHECK bool trace_fields_list(const struct tep_event *format, bool big_endian, struct arena *arena,
				  struct trace_fields *fields);
/* NULL if there is none. */
const struct trace_field *trace_field_named(const struct trace_fields *fields, const char *name);

/* Each of these takes NULL for a field that the kernel lacks. A signed number is sign-extended. */
uint64_t trace_number(const struct trace_field *field, struct span payload);
uint64_t trace_item(const struct trace_field *array, struct span payload, size_t index);
struct span trace_bytes(const struct trace_field *field, struct span payload);
/* Up to the first NUL, which it need not have. */
struct span trace_text(const struct trace_field *field, struct span payload);

/* One of the common_ fields; 0 if the kernel lacks it. */
int64_t trace_common_number(const struct trace_fields *fields, const char *name, struct span payload);

/* Whether an interrupt's handler fired it, and so not the task that the sample names. */
bool trace_is_in_interrupt(const struct trace_fields *fields, struct span payload);
