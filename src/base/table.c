#include "base/table.h"

#include "base/pages.h"

static bool grow(struct table *table)
{
	struct table grown = { .count = table->count, .capacity = MAX(table->capacity * 2, 16) };
	grown.slots = calloc_scattered(grown.capacity, sizeof *grown.slots);
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < table->capacity; i++) {
		const struct table_slot *slot = &table->slots[i];
		if (slot->used)
			*table_probe(&grown, slot->key, slot->subkey) = *slot;
	}
	free(table->slots);
	*table = grown;
	return true;
}

union table_value *table_put(struct table *table, uint64_t key, uint64_t subkey)
{
	if (table->count * 3 >= table->capacity * 2 && !grow(table))
		return NULL;
	struct table_slot *slot = table_probe(table, key, subkey);
	if (!slot->used) {
		*slot = (struct table_slot){ .key = key, .subkey = subkey, .used = true };
		table->count++;
	}
	return &slot->value;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
