#include "file/trace_error.h"

enum { FORMAT_WITH_TIME = 1 };

bool parse_trace_error(const struct record *record, struct trace_error *error)
{
	struct cursor in = record_body(record);
	error->type = cursor_u32(&in);
	error->code = cursor_u32(&in);
	error->cpu = cursor_s32(&in);
	error->pid = cursor_s32(&in);
	error->tid = cursor_s32(&in);
	uint32_t format = cursor_u32(&in);
	error->ip = cursor_u64(&in);
	error->time = format >= FORMAT_WITH_TIME ? cursor_u64(&in) : 0;
	error->message = cursor_cstring(&in);
	return !cursor_overran(&in);
}

struct record make_trace_error(const struct trace_error *error, uint8_t bytes[MOST_TRACE_ERROR_SIZE])
{
	struct {
		uint32_t record_type;
		uint16_t misc, size;
		uint32_t type, code;
		int32_t cpu, pid, tid;
		uint32_t format;
		uint64_t ip, time;
		char message[64];
	} made = { RECORD_AUXTRACE_ERROR, 0,	      0,	  error->type,
		   error->code,		  error->cpu, error->pid, error->tid,
		   FORMAT_WITH_TIME,	  error->ip,  error->time };
	_Static_assert(sizeof made == MOST_TRACE_ERROR_SIZE, "it has no padding");
	size_t length = strnlen(error->message, sizeof made.message - 1);
	memcpy(made.message, error->message, length);
	made.size = (uint16_t)round_up(sizeof made - sizeof made.message + length + 1, 8);
	memcpy(bytes, &made, sizeof made);
	return (struct record){ bytes, .type = RECORD_AUXTRACE_ERROR, .size = made.size,
				.big_endian = HOST_BIG_ENDIAN };
}
