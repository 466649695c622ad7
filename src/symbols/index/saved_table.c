#include "symbols/index/saved_table.h"

#include <errno.h>

/* The arrays follow in this order, each padded to 8 bytes, and then the texts, whose offsets stand in for pointers. */
struct heading {
	uint64_t entries, sources, covered, symbols;
	struct address_index index;
};

static void put_array(struct out *out, const void *items, size_t size)
{
	if (size)
		out_bytes(out, items, size);
	out_repeat(out, '\0', (int64_t)(-size % 8));
}

/* Texts are placed first and copied last, so that they need no buffer of their own. */
struct texts {
	VEC(const char *) list;
	size_t size;
	bool incomplete;
};

static uintptr_t put_text(struct texts *texts, const char *text)
{
	size_t offset = texts->size;
	texts->incomplete |= !vec_append(&texts->list, text);
	texts->size += strlen(text) + 1;
	return offset;
}

void print_symbol_table(struct out *out, const struct symbol_table *table)
{
	struct texts texts = { 0 };
	struct heading heading = { table->entries.count, table->sources.count, table->covered.count, table->count,
				   table->index };
	put_text(&texts, "");
	put_array(out, &heading, sizeof heading);
	vec_each(entry, &table->entries) {
		struct symbol_entry saved = *entry;
		saved.name = (const char *)put_text(&texts, entry->name);
		out_bytes(out, &saved, sizeof saved);
	}
	vec_each(source, &table->sources)
		out_bytes(out, &(struct symbol_source){ source->first, (const char *)put_text(&texts, source->file) },
			  sizeof *source);
	put_array(out, table->covered.items, table->covered.count * sizeof *table->covered.items);
	put_array(out, table->symbols, table->count * sizeof *table->symbols);
	put_array(out, table->index.blocks, address_index_size(table->count));
	put_array(out, table->first_entries, (table->count + 1) * sizeof *table->first_entries);
	for (size_t i = 0; i < round_up(table->count, 2); i++) {
		const char *name = i < table->count ? table->names[i] : NULL;
		uint32_t offset =
			name && !stayed_mangled(name) && texts.size < UINT32_MAX ? (uint32_t)put_text(&texts, name) : 0;
		out_bytes(out, &offset, sizeof offset);
	}
	vec_each(text, &texts.list)
		out_bytes(out, *text, strlen(*text) + 1);
	if (texts.incomplete)
		out->failure = ENOMEM;
	vec_free(&texts.list);
}

static void *take_array(const uint8_t **at, size_t size)
{
	const uint8_t *items = *at;
	*at += round_up(size, 8);
	return (void *)items;
}

bool symbol_table_adopt(struct symbol_table *table, struct index_file file)
{
	const uint8_t *at = file.contents.data;
	if (!at)
		return false;
	const struct heading *heading = take_array(&at, sizeof *heading);
	*table = (struct symbol_table){ .count = heading->symbols, .index = heading->index, .file = file };
	table->entries.count = heading->entries;
	table->entries.items = take_array(&at, heading->entries * sizeof *table->entries.items);
	table->sources.count = heading->sources;
	table->sources.items = take_array(&at, heading->sources * sizeof *table->sources.items);
	const struct code_range *covered = take_array(&at, heading->covered * sizeof *covered);
	table->symbols = take_array(&at, table->count * sizeof *table->symbols);
	table->index.items = (const uint8_t *)table->symbols;
	table->index.blocks = take_array(&at, address_index_size(table->count));
	table->first_entries = take_array(&at, (table->count + 1) * sizeof *table->first_entries);
	table->saved_names = take_array(&at, table->count * sizeof *table->saved_names);
	table->text_base = (uintptr_t)at;

	bool whole = (table->names = calloc(table->count, sizeof *table->names));
	for (size_t i = 0; whole && i < heading->covered; i++)
		whole = range_map_add(&table->covered, covered[i]);
	if (whole && range_map_finish(&table->covered))
		return true;
	symbol_table_free(table);
	return false;
}
