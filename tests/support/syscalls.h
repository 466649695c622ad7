/* System calls in built recordings. The builder's first two events are the entry and the exit. */
#pragma once

#include "support/traced.h"

enum { CALL_ENTRY, CALL_EXIT };

static inline struct builder *syscall_builder(enum byte_order order, const char *arch, uint64_t more_fields)
{
	struct builder *b = builder_new(order);
	b->arch = arch;
	build_tracepoint(b, "raw_syscalls:sys_enter", "long id; unsigned long args[6]", "\"NR %ld\", REC->id",
			 more_fields);
	build_tracepoint(b, "raw_syscalls:sys_exit", "long id; long ret", "\"NR %ld\", REC->id", more_fields);
	return b;
}

/* Times are in microseconds after the first second. `arguments` have commas between. */
#define CALL_TIME(microseconds) (NS_PER_SECOND + 1000 * (uint64_t)(microseconds))
#define build_entry(b, task, at, number, arguments)                                                                    \
	build_sample(b, CALL_ENTRY, .pid = (task), .time = CALL_TIME(at),                                              \
		     .raw = payload_of(b, CALL_ENTRY, "id=%d args=%s", number, arguments))
#define build_return(b, task, at, number, result, ...)                                                                 \
	build_sample(b, CALL_EXIT, .pid = (task), .time = CALL_TIME(at),                                               \
		     .raw = payload_of(b, CALL_EXIT, "id=%d ret=%lld", number, (long long)(result)), __VA_ARGS__)
