/* Kernel locks in built recordings. */
#pragma once

#include "support/traced.h"

/* Adds lock:contention_begin and then lock:contention_end, and gives the number of the first. */
static inline uint32_t build_contention_events(struct builder *b, uint64_t more_fields)
{
	uint32_t begin = build_tracepoint(b, "lock:contention_begin", "void * lock_addr; unsigned int flags",
					  "\"%u\", REC->flags", more_fields);
	build_tracepoint(b, "lock:contention_end", "void * lock_addr; int ret", "\"%d\", REC->ret", more_fields);
	return begin;
}
