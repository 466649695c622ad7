/* The kinds of kernel lock, as the flags of lock:contention_begin tell them. */
#pragma once

#include "base/util.h"

enum { LOCK_SPIN = 1, LOCK_READ = 2, LOCK_WRITE = 4, LOCK_RT = 8, LOCK_PER_CPU = 16, LOCK_MUTEX = 32 };

/* Such as "rwsem:R", or "unknown". */
const char *lock_type_name(uint32_t flags);
/* Such as "rwsem". */
const char *lock_family_name(uint32_t flags);

/* A set has the bit of each value of the flags. It is empty if the name is none of a type or a family. */
uint64_t lock_types_named(const char *name);

static inline bool lock_types_hold(uint64_t set, uint32_t flags)
{
	return flags < 64 && (set & BIT(flags));
}
