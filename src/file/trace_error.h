/* An AUXTRACE_ERROR record: a place at which a hardware trace could not be followed. */
#pragma once

#include "file/record.h"

enum { TRACE_ERROR_OF_INSTRUCTIONS = 1, MOST_TRACE_ERROR_SIZE = 112 };

struct trace_error {
	uint32_t type, code;
	int32_t cpu, pid, tid;
	uint64_t ip, time; /* the time is 0 if unknown */
	const char *message;
};

bool parse_trace_error(const struct record *record, struct trace_error *error);
/* In the host's byte order. A long message is cut short. */
struct record make_trace_error(const struct trace_error *error, uint8_t bytes[MOST_TRACE_ERROR_SIZE]);
