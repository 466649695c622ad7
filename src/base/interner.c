#include "base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"

struct interner_slot {
	uint32_t hash;
	uint32_t id_plus_one;
};

static bool grow(struct interner *interner)
{
	size_t capacity = MAX(interner->capacity * 2, 64);
	struct interner_slot *slots = calloc_scattered(capacity, sizeof *slots);
	if (!slots)
		return false;
	for (size_t i = 0; i < interner->capacity; i++) {
		if (!interner->slots[i].id_plus_one)
			continue;
		size_t at = interner->slots[i].hash & (capacity - 1);
		while (slots[at].id_plus_one)
			at = (at + 1) & (capacity - 1);
		slots[at] = interner->slots[i];
	}
	free(interner->slots);
	interner->slots = slots;
	interner->capacity = capacity;
	return true;
}

uint32_t interner_hash(const void *data, size_t size)
{
	return (uint32_t)XXH3_64bits(data, size);
}

void interner_prefetch(const struct interner *interner, uint32_t hash)
{
	if (interner->capacity)
		__builtin_prefetch(&interner->slots[hash & (interner->capacity - 1)]);
}

uint32_t interner_guess(const struct interner *interner, uint32_t hash)
{
	for (size_t at = hash; interner->capacity; at++) {
		struct interner_slot slot = interner->slots[at & (interner->capacity - 1)];
		if (slot.hash == hash || !slot.id_plus_one)
			return slot.id_plus_one - 1;
	}
	return INTERN_FAILED;
}

uint32_t intern(struct interner *interner, const void *data, size_t size)
{
	return intern_hashed(interner, data, size, interner_hash(data, size));
}

/* The slot of these bytes, or the empty one where they belong. */
static inline struct interner_slot *find_slot(const struct interner *interner, const void *data, size_t size,
					      uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct interner_slot *slot = &interner->slots[at & (interner->capacity - 1)];
		if (!slot->id_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;
		struct span known = interner->entries.items[slot->id_plus_one - 1];
		if (known.size == size && (size == 0 || memcmp(known.data, data, size) == 0))
			return slot;
	}
}

uint32_t interner_find(const struct interner *interner, const void *data, size_t size)
{
	return interner->capacity ? find_slot(interner, data, size, interner_hash(data, size))->id_plus_one - 1
				  : INTERN_FAILED;
}

uint32_t intern_hashed(struct interner *interner, const void *data, size_t size, uint32_t hash)
{
	if (interner->entries.count * 2 >= interner->capacity && !grow(interner))
		return INTERN_FAILED;
	struct interner_slot *slot = find_slot(interner, data, size, hash);
	if (slot->id_plus_one)
		return slot->id_plus_one - 1;
	struct span copy = { arena_copy(&interner->arena, data, size), size };
	if (!copy.data || interner->entries.count >= INTERN_FAILED - 1 || !vec_append(&interner->entries, copy))
		return INTERN_FAILED;
	*slot = (struct interner_slot){ hash, (uint32_t)interner->entries.count };
	return slot->id_plus_one - 1;
}

const char *intern_string(struct interner *interner, const char *text)
{
	uint32_t id = intern(interner, text, strlen(text));
	return id == INTERN_FAILED ? NULL : (const char *)interner->entries.items[id].data;
}

void interner_free(struct interner *interner)
{
	vec_free(&interner->entries);
	free(interner->slots);
	arena_free(&interner->arena);
	*interner = (struct interner){ 0 };
}
