#include "analysis/row_table.h"

uint32_t row_table_ring(struct row_table *table, const uint32_t *keys, uint32_t words)
{
	uint32_t ring = intern(&table->keys, keys, words * sizeof *keys);
	if (ring == table->rings.count && !vec_append(&table->rings, NULL))
		return NO_RING;
	return ring;
}

/* A ring is held by the row that was used last, since the events of one record come in a fixed order. */
static struct row *find(struct row_table *table, uint32_t ring, uint32_t event)
{
	struct row *last = table->rings.items[ring];
	struct row *row = last ? (struct row *)row_of_event(last, event) : NULL;
	if (row)
		table->rings.items[ring] = row;
	return row;
}

static void join(struct row_table *table, uint32_t ring, struct row *row)
{
	struct row *last = table->rings.items[ring];
	row->keys = (const uint32_t *)table->keys.entries.items[ring].data;
	row->sibling = last ? last->sibling : row;
	if (last)
		last->sibling = row;
	table->rings.items[ring] = row;
}

struct row *row_table_row(struct row_table *table, const struct layout *layout, uint32_t ring, uint32_t event)
{
	struct row *row = find(table, ring, event);
	if (row)
		return row;
	row = arena_alloc(&table->rows, sizeof *row + layout->slots * sizeof *row->counts);
	if (!row)
		return NULL;
	*row = (struct row){ .first = UINT64_MAX, .event = event };
	memset(row->counts, 0, layout->slots * sizeof *row->counts);
	join(table, ring, row);
	return row;
}

void row_add(struct row *sum, const struct row *row, const struct layout *layout)
{
	for (uint32_t slot = 0; slot < layout->sum_slots; slot++)
		sum->counts[slot] += row->counts[slot];
	if (row->first >= sum->first)
		return;
	sum->first = row->first;
	for (uint32_t slot = layout->sum_slots; slot < layout->slots; slot++)
		sum->counts[slot] = row->counts[slot];
}

void row_table_adopt(struct row_table *table, const struct layout *layout, uint32_t ring, struct row *row)
{
	struct row *twin = find(table, ring, row->event);
	if (twin)
		row_add(twin, row, layout);
	else
		join(table, ring, row);
}

void row_table_free_index(struct row_table *table)
{
	interner_free(&table->keys);
	vec_free(&table->rings);
}

void row_table_free(struct row_table *table)
{
	row_table_free_index(table);
	arena_free(&table->rows);
}
