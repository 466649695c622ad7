/*
 * The rows of a profile while it is being counted. The words of a row's keys are stored once for all events, and the
 * rows that share them form a ring. That makes a group of events a walk around the ring, and saves most of the work
 * where one trace record is a sample of ten events.
 */
#pragma once

#include "analysis/layout.h"

struct row {
	const uint32_t *keys;
	struct row *sibling; /* the next row in the ring */
	uint64_t first;	     /* orders rows by first appearance */
	uint32_t event;
	uint32_t calls; /* where stacks.c keeps what it knows of the row, plus one */
	uint64_t counts[];
};

/* Zeroed, it is empty. Rows never move. */
struct row_table {
	struct interner keys;
	VEC(struct row *) rings; /* by the id of their keys */
	struct arena rows;
};

#define NO_RING INTERN_FAILED

/* The ring for these keys, added if new. NO_RING when memory runs out. */
uint32_t row_table_ring(struct row_table *table, const uint32_t *keys, uint32_t words);
/* The event's row in a ring. A new one has no counts, and its `first` is UINT64_MAX. NULL when memory runs out. */
struct row *row_table_row(struct row_table *table, const struct layout *layout, uint32_t ring, uint32_t event);
/* Puts a row of another table, which must outlive this one, into a ring, or adds it to its twin there. */
void row_table_adopt(struct row_table *table, const struct layout *layout, uint32_t ring, struct row *row);
/* Frees the keys but not the rows, after another table has adopted them. */
void row_table_free_index(struct row_table *table);
void row_table_free(struct row_table *table);

void row_add(struct row *sum, const struct row *row, const struct layout *layout);

/* The row with the same keys for another event, or NULL. */
static inline const struct row *row_of_event(const struct row *row, uint32_t event)
{
	const struct row *at = row;
	do {
		if (at->event == event)
			return at;
		at = at->sibling;
	} while (at != row);
	return NULL;
}
