#include "analysis/locks/lock_type.h"

/* By flags. */
static const struct lock_type {
	const char *name, *family;
	const char *other_names[2];
} types[] = {
	[0] = { "semaphore", "semaphore" },
	[LOCK_SPIN] = { "spinlock", "spinlock" },
	[LOCK_SPIN | LOCK_READ] = { "rwlock:R", "rwlock" },
	[LOCK_SPIN | LOCK_WRITE] = { "rwlock:W", "rwlock" },
	[LOCK_READ] = { "rwsem:R", "rwsem" },
	[LOCK_WRITE] = { "rwsem:W", "rwsem" },
	[LOCK_RT] = { "rt-mutex", "rt-mutex" },
	[LOCK_RT | LOCK_READ] = { "rwlock-rt:R", "rwlock-rt" },
	[LOCK_RT | LOCK_WRITE] = { "rwlock-rt:W", "rwlock-rt" },
	[LOCK_PER_CPU | LOCK_READ] = { "pcpu-sem:R", "percpu-rwsem", { "pcpu-sem" } },
	[LOCK_PER_CPU | LOCK_WRITE] = { "pcpu-sem:W", "percpu-rwsem", { "pcpu-sem" } },
	[LOCK_MUTEX] = { "mutex", "mutex" },
	[LOCK_MUTEX | LOCK_SPIN] = { "mutex", "mutex", { "mutex-spin", "mutex:spin" } },
};

static const struct lock_type *type_of(uint32_t flags)
{
	static const struct lock_type unknown = { "unknown", "unknown" };
	return flags < COUNT_OF(types) && types[flags].name ? &types[flags] : &unknown;
}

const char *lock_type_name(uint32_t flags)
{
	return type_of(flags)->name;
}

const char *lock_family_name(uint32_t flags)
{
	return type_of(flags)->family;
}

uint64_t lock_types_named(const char *name)
{
	uint64_t set = 0;
	for (size_t flags = 0; flags < COUNT_OF(types); flags++) {
		const struct lock_type *type = &types[flags];
		const char *names[] = { type->name, type->family, type->other_names[0], type->other_names[1] };
		for (size_t i = 0; i < COUNT_OF(names); i++)
			set |= names[i] && same_text(names[i], name) ? BIT(flags) : 0;
	}
	return set;
}
