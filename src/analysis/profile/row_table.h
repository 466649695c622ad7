/*
 * The rows of a profile while it is being counted. The words of a row's keys are stored once for all events, and the
 * rows that share them are peers, linked in a circle from the oldest, their leader. That makes a group of events a walk
 * over peers, and saves most of the work where one trace record is a sample of ten events.
 *
 * A large table lies outside the processor's caches, so rows are best added in groups, whose misses overlap.
 */
#pragma once

#include "analysis/profile/layout.h"

struct row {
	uint32_t *keys;
	struct row *peer; /* the next of them */
	uint64_t first;	  /* orders rows by first appearance */
	uint32_t event;
	uint32_t calls; /* where stacks.c keeps what it knows of the row, plus one */
	uint64_t counts[];
};

/* With only its first two members set, it is empty. Rows never move. */
struct row_table {
	const struct layout *layout;
	uint32_t key_words;

	/* With many events, only those that are shown side by side or come from one trace have peers. Else NULL. */
	const struct events *kept_apart;

	VEC(struct row *) leaders; /* their keys follow them in memory */
	struct row_slot *slots;
	size_t capacity;
	bool has_peers; /* a hint that they are worth walking ahead */
	struct arena rows;
};

enum { ROW_GROUP = 32 };

static inline size_t row_size(const struct layout *layout)
{
	return sizeof(struct row) + layout->slots * sizeof(uint64_t);
}

/* The event's row with these keys. A new one has no counts, and its `first` is UINT64_MAX. NULL without memory. */
struct row *row_table_row(struct row_table *table, const uint32_t *keys, uint32_t event);

/* What a sample adds, as a row of no table. */
struct row_addition {
	const struct row *row;
	uint64_t other_events; /* a bit for the index of each further event that gets the same */
};

/* Each takes at most ROW_GROUP items, and gives false when memory runs out. */
MUST_CHECK bool row_table_add(struct row_table *table, const struct row_addition *additions, size_t count);
/* Takes in leaders of another table with their peers, whose `rows` must outlive this one, or adds them to their twins.
 */
MUST_CHECK bool row_table_adopt(struct row_table *table, struct row *const *leaders, size_t count);

/* Frees all but the rows. */
void row_table_free_index(struct row_table *table);
void row_table_free(struct row_table *table);

static inline void row_add(struct row *sum, const struct row *row, const struct layout *layout)
{
	uint32_t slot = 0, sums = layout->sum_slots;
	for (; slot < sums; slot++)
		sum->counts[slot] += row->counts[slot];
	if (row->first >= sum->first)
		return;
	sum->first = row->first;
	for (; slot < layout->slots; slot++)
		sum->counts[slot] = row->counts[slot];
}

/* The row with the same keys for another event, or NULL. */
static inline const struct row *row_of_event(const struct row *row, uint32_t event)
{
	const struct row *at = row;
	do {
		if (at->event == event)
			return at;
		at = at->peer;
	} while (at != row);
	return NULL;
}
