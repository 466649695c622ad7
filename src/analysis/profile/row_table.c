#include "analysis/profile/row_table.h"

#include "base/pages.h"

enum { ROWS_PREFETCHED = 6 };
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct row_slot {
	uint64_t hash;
	struct row *leader;
};

static inline uint64_t hash_keys(const struct row_table *table, const uint32_t *keys, uint32_t event)
{
	uint64_t hash = table->key_words % 2 ? keys[table->key_words - 1] : 0;
	for (uint32_t at = 0; at + 1 < table->key_words; at += 2)
		hash = hash_u64(hash) + (keys[at] | (uint64_t)keys[at + 1] << 32);
	const struct event *own = UNLIKELY(table->kept_apart) ? table->kept_apart->list.items[event] : NULL;
	/* Equal keys of different groups never have equal hashes, so groups need no comparing. */
	return hash_u64(hash_u64(hash)) +
	       (own && !own->synthetic ? (own->leader->index + UINT64_C(1)) * GOLDEN_RATIO : 0);
}

static bool grow(struct row_table *table, size_t capacity)
{
	struct row_slot *slots = calloc_scattered(capacity, sizeof *slots);
	if (!slots)
		return false;
	for (size_t i = 0; i < table->capacity; i++) {
		if (!table->slots[i].leader)
			continue;
		size_t at = table->slots[i].hash & (capacity - 1);
		while (slots[at].leader)
			at = (at + 1) & (capacity - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
	return true;
}

static inline bool make_room_for_group(struct row_table *table)
{
	size_t leaders = table->leaders.count + ROW_GROUP;
	return vec_reserve(&table->leaders, leaders) && (LIKELY(leaders * 3 <= table->capacity * 2) ||
							 grow(table, MAX(table->capacity * 2, 4 * (size_t)ROW_GROUP)));
}

/* The first slot from `at` on that is empty or has this hash. */
static inline struct row_slot *probe(const struct row_table *table, uint64_t hash, size_t at)
{
	for (;; at++) {
		struct row_slot *slot = &table->slots[at & (table->capacity - 1)];
		if (slot->hash == hash || !slot->leader)
			return slot;
	}
}

static inline struct row_slot *find_slot(const struct row_table *table, uint64_t hash, const uint32_t *keys)
{
	struct row_slot *slot = probe(table, hash, hash);
	while (slot->leader && UNLIKELY(memcmp(slot->leader->keys, keys, table->key_words * sizeof *keys) != 0))
		slot = probe(table, hash, (size_t)(slot - table->slots) + 1);
	return slot;
}

static inline void fill_slot(struct row_table *table, struct row_slot *slot, uint64_t hash, struct row *leader)
{
	*slot = (struct row_slot){ hash, leader };
	table->leaders.items[table->leaders.count++] = leader;
}

static struct row *new_row(struct row_table *table, uint32_t event, size_t extra)
{
	struct row *row = arena_alloc(&table->rows, row_size(table->layout) + extra);
	if (!row)
		return NULL;
	*row = (struct row){ .peer = row, .first = UINT64_MAX, .event = event };
	memset(row->counts, 0, table->layout->slots * sizeof *row->counts);
	return row;
}

static inline struct row *find_leader(struct row_table *table, uint64_t hash, const uint32_t *keys, uint32_t event)
{
	struct row_slot *slot = find_slot(table, hash, keys);
	if (slot->leader)
		return slot->leader;
	size_t size = table->key_words * sizeof *keys;
	struct row *leader = new_row(table, event, size);
	if (!leader)
		return NULL;
	leader->keys = memcpy(leader->counts + table->layout->slots, keys, size);
	fill_slot(table, slot, hash, leader);
	return leader;
}

/* The event's row, or else the leader's last peer. New rows go last, so the usual events are found soonest. */
static inline struct row *seek_event(struct row *leader, uint32_t event)
{
	struct row *row = leader;
	while (row->event != event && row->peer != leader)
		row = row->peer;
	return row;
}

static struct row *link_after(struct row *last, struct row *row)
{
	row->keys = last->keys;
	row->peer = last->peer;
	return last->peer = row;
}

static inline struct row *find_row(struct row_table *table, struct row *leader, uint32_t event)
{
	struct row *found = seek_event(leader, event);
	if (found->event == event)
		return found;
	struct row *row = new_row(table, event, 0);
	table->has_peers = true;
	return row ? link_after(found, row) : NULL;
}

struct row *row_table_row(struct row_table *table, const uint32_t *keys, uint32_t event)
{
	struct row *leader =
		make_room_for_group(table) ? find_leader(table, hash_keys(table, keys, event), keys, event) : NULL;
	return leader ? find_row(table, leader, event) : NULL;
}

static inline uint64_t hash_and_prefetch(const struct row_table *table, const struct row *row)
{
	uint64_t hash = hash_keys(table, row->keys, row->event);
	__builtin_prefetch(&table->slots[hash & (table->capacity - 1)]);
	return hash;
}

/* Walks the likely peers side by side, one row at a time. Inlined, as GCC drops a call that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_peers(const struct row_table *table, const uint64_t *hashes,
								 size_t count)
{
	const struct row *rows[ROW_GROUP];
	size_t found = 0, size = row_size(table->layout), with_keys = size + table->key_words * sizeof(uint32_t);
	for (size_t i = 0; i < count; i++) {
		const struct row *leader = rows[found] = probe(table, hashes[i], hashes[i])->leader;
		for (size_t at = 0; leader && at < with_keys + CACHE_LINE / 2; at += CACHE_LINE)
			__builtin_prefetch((const char *)leader + at, 1);
		found += leader != NULL;
	}
	for (uint32_t depth = 1; table->has_peers && depth < ROWS_PREFETCHED; depth++) {
		for (size_t i = 0; i < found; i++) {
			rows[i] = rows[i]->peer;
			__builtin_prefetch(rows[i], 1);
			__builtin_prefetch((const char *)rows[i] + size - 1, 1);
		}
	}
}

static inline bool add_to_event(struct row_table *table, struct row *leader, uint32_t event, const struct row *amounts)
{
	struct row *row = find_row(table, leader, event);
	if (row)
		row_add(row, amounts, table->layout);
	return row;
}

bool row_table_add(struct row_table *table, const struct row_addition *additions, size_t count)
{
	uint64_t hashes[ROW_GROUP];
	if (!make_room_for_group(table))
		return false;
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_and_prefetch(table, additions[i].row);
	prefetch_peers(table, hashes, count);
	for (size_t i = 0; i < count; i++) {
		const struct row *amounts = additions[i].row;
		struct row *leader = find_leader(table, hashes[i], amounts->keys, amounts->event);
		if (!leader || !add_to_event(table, leader, amounts->event, amounts))
			return false;
		for (uint64_t events = additions[i].other_events; events; events &= events - 1)
			if (!add_to_event(table, leader, (uint32_t)__builtin_ctzll(events), amounts))
				return false;
	}
	return true;
}

static void merge_peers(const struct layout *layout, struct row *leader, struct row *other)
{
	struct row *row = other;
	do {
		struct row *next = row->peer, *twin = seek_event(leader, row->event);
		if (twin->event == row->event)
			row_add(twin, row, layout);
		else
			link_after(twin, row);
		row = next;
	} while (row != other);
}

bool row_table_adopt(struct row_table *table, struct row *const *leaders, size_t count)
{
	uint64_t hashes[ROW_GROUP];
	if (!make_room_for_group(table))
		return false;
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_and_prefetch(table, leaders[i]);
	prefetch_peers(table, hashes, count);
	for (size_t i = 0; i < count; i++) {
		struct row_slot *slot = find_slot(table, hashes[i], leaders[i]->keys);
		if (slot->leader)
			merge_peers(table->layout, slot->leader, leaders[i]);
		else
			fill_slot(table, slot, hashes[i], leaders[i]);
	}
	return true;
}

void row_table_free_index(struct row_table *table)
{
	free(TAKE(table->slots));
	table->capacity = 0;
	vec_free(&table->leaders);
}

void row_table_free(struct row_table *table)
{
	row_table_free_index(table);
	arena_free(&table->rows);
}
