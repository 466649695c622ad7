/* A hash table from a pair of integers to an integer or a pointer. A zeroed table is empty. Not thread-safe. */
#pragma once

#include "base/util.h"

/* A value of zero means "absent", so store an index plus one. */
union table_value {
	uint64_t number;
	void *pointer;
};

struct table_slot {
	uint64_t key, subkey;
	union table_value value;
	bool used;
};

/* To visit every entry, walk the `capacity` slots and take the used ones. */
struct table {
	struct table_slot *slots;
	size_t count, capacity;
};

static inline size_t table_hash(uint64_t key, uint64_t subkey)
{
	return (size_t)hash_u64(hash_u64(key) + subkey);
}

/* GCC takes a function that only prefetches for one without effect, and drops calls that it has not inlined. */
static inline __attribute__((always_inline)) void table_prefetch(const struct table *table, uint64_t key,
								 uint64_t subkey)
{
	if (table->capacity)
		__builtin_prefetch(&table->slots[table_hash(key, subkey) & (table->capacity - 1)]);
}

static inline struct table_slot *table_probe(const struct table *table, uint64_t key, uint64_t subkey)
{
	size_t mask = table->capacity - 1;
	for (size_t at = table_hash(key, subkey);; at++) {
		struct table_slot *slot = &table->slots[at & mask];
		if (!slot->used || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

static inline union table_value table_get(const struct table *table, uint64_t key, uint64_t subkey)
{
	return table->capacity ? table_probe(table, key, subkey)->value : (union table_value){ 0 };
}

/* The place of a key's value, added as zero if new, and valid until the next addition. NULL without memory. */
union table_value *table_put(struct table *table, uint64_t key, uint64_t subkey);
void table_free(struct table *table);
