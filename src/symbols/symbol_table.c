#include "symbols/symbol_table.h"

#include <stdio.h>

#include "base/pages.h"
#include "symbols/names/demangle.h"

enum { LAST_SYMBOL_REACH = 4096, RADIX_BITS = 11 };

bool symbol_table_add(struct symbol_table *table, struct symbol_entry entry)
{
	entry.order = (uint32_t)table->entries.count;
	if (entry.end < entry.start)
		entry.end = UINT64_MAX;
	return entry.order < UINT32_MAX && vec_append(&table->entries, entry);
}

/* A stable radix sort, since qsort() would take most of the time that loading a large program does. */
static bool sort_entries(struct symbol_table *table)
{
	struct symbol_entry *from = table->entries.items;
	size_t count = table->entries.count;
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= from[i].start ^ from[0].start;
		sorted &= from[i - 1].start <= from[i].start;
	}
	if (sorted)
		return true;
	struct symbol_entry *to = with_huge_pages(malloc(count * sizeof *to));
	if (!to)
		return false;
	for (uint32_t shift = 0; shift < 64 && varying >> shift; shift += RADIX_BITS) {
		uint32_t places[BIT(RADIX_BITS) + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			places[bit_field(from[i].start, shift, RADIX_BITS) + 1]++;
		for (size_t digit = 1; digit < COUNT_OF(places); digit++)
			places[digit] += places[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[places[bit_field(from[i].start, shift, RADIX_BITS)]++] = from[i];
		struct symbol_entry *spare = from;
		from = to;
		to = spare;
	}
	free(to);
	table->entries.items = from;
	table->entries.capacity = count;
	return true;
}

/* From malloc(); NULL if the entry's own name serves. */
static char *readable_name(struct symbol_table *table, const struct symbol_entry *entry)
{
	AUTO_FREE char *demangled = NULL;
	if (table->demangler && !demangle(table->demangler, table_text(table, entry->name), &demangled))
		table->out_of_memory = true;
	if (!entry->plt)
		return TAKE(demangled);
	char *name;
	if (asprintf(&name, "%s@plt", demangled ? demangled : table_text(table, entry->name)) >= 0)
		return name;
	table->out_of_memory = true;
	return NULL;
}

static bool is_better_name(const char *challenger, const char *holder)
{
	size_t underscores = strspn(challenger, "_"), holder_underscores = strspn(holder, "_");
	if (underscores != holder_underscores)
		return underscores < holder_underscores;
	if (strlen(challenger) != strlen(holder))
		return strlen(challenger) > strlen(holder);
	return starts_with(holder, "SyS") || starts_with(holder, "compat_SyS");
}

static bool is_better_alias(struct symbol_table *table, const struct symbol_entry *challenger,
			    const struct symbol_entry *holder)
{
	if (challenger->rank != holder->rank ||
	    same_text(table_text(table, challenger->name), table_text(table, holder->name)))
		return challenger->rank > holder->rank;
	AUTO_FREE char *challenger_name = readable_name(table, challenger);
	AUTO_FREE char *holder_name = readable_name(table, holder);
	return is_better_name(challenger_name ? challenger_name : table_text(table, challenger->name),
			      holder_name ? holder_name : table_text(table, holder->name));
}

static const struct symbol_entry *best_alias(struct symbol_table *table, size_t first, size_t end)
{
	const struct symbol_entry *entries = table->entries.items, *best = &entries[first];
	for (size_t i = first + 1; i < end; i++)
		if (is_better_alias(table, &entries[i], best))
			best = &entries[i];
	return best;
}

const char *symbol_table_alias_at(struct symbol_table *table, uint64_t start)
{
	const struct symbol_entry *best = NULL;
	vec_each(entry, &table->entries)
		if (entry->start == start && (!best || is_better_alias(table, entry, best)))
			best = entry;
	return best ? table_text(table, best->name) : "";
}

/* Settles the sizes of the entries that share a start, and gives the end of the symbol that they make. */
static uint64_t settle_aliases(struct symbol_table *table, size_t first, size_t end)
{
	struct symbol_entry *entries = table->entries.items;
	uint64_t reach = end < table->entries.count
				 ? entries[end].start
				 : round_up(entries[first].start, LAST_SYMBOL_REACH) + LAST_SYMBOL_REACH;
	bool ends_differ = false;
	for (size_t i = first; i < end; i++) {
		bool last_of_its_table = i + 1 == end || entries[i + 1].origin != entries[i].origin;
		if (entries[i].end == entries[i].start && last_of_its_table)
			entries[i].end = MAX(reach, entries[i].start);
		if (entries[i].end != entries[i].start)
			entries[i].rank |= RANK_SIZED;
		ends_differ |= entries[i].end != entries[first].end;
	}
	return ends_differ ? best_alias(table, first, end)->end : entries[first].end;
}

static void drop_inner_labels(struct symbol_table *table)
{
	struct symbol outer = { 0 };
	size_t kept = 0;
	vec_each(entry, &table->entries) {
		if (entry->end > outer.end && entry->end != entry->start)
			outer = (struct symbol){ entry->start, entry->end };
		if (entry->end != entry->start || entry->rank & RANK_TYPED || entry->start <= outer.start ||
		    entry->start >= outer.end)
			table->entries.items[kept++] = *entry;
	}
	table->entries.count = kept;
}

static void make_symbols(struct symbol_table *table, enum overlap_rule rule)
{
	const struct symbol_entry *entries = table->entries.items;
	for (size_t first = 0, end; first < table->entries.count; first = end) {
		struct symbol symbol = { entries[first].start, entries[first].end };
		end = first + 1;
		if (rule != LATEST_WINS) {
			while (end < table->entries.count && entries[end].start == symbol.start)
				end++;
			symbol.end = settle_aliases(table, first, end);
		}
		table->symbols[table->count++] = symbol;
		table->first_entries[table->count] = (uint32_t)end;
	}
}

static bool map_symbols(struct symbol_table *table, enum overlap_rule rule)
{
	struct symbol *symbols = table->symbols;
	if (rule != LATEST_WINS && table->count)
		table->index =
			address_index_make(symbols, sizeof *symbols, (uint32_t)table->count, symbols + table->count);
	for (uint32_t i = 0; i < table->count; i++) {
		if (rule != LATEST_WINS && (i + 1 == table->count || symbols[i].end <= symbols[i + 1].start))
			continue;
		uint32_t priority = rule == LATEST_WINS ? table->entries.items[i].order : 0;
		if (!range_map_add(&table->covered,
				   (struct code_range){ symbols[i].start, symbols[i].end, i, priority }))
			return false;
	}
	return range_map_finish(&table->covered);
}

bool symbol_table_finish(struct symbol_table *table, enum overlap_rule rule)
{
	size_t most = table->entries.count;
	if (!most)
		return true;
	if (!sort_entries(table))
		return false;
	table->symbols = malloc(most * sizeof *table->symbols + address_index_size(most));
	table->first_entries = calloc(most + 1, sizeof *table->first_entries);
	table->names = calloc(most, sizeof *table->names);
	if (!table->symbols || !table->first_entries || !table->names)
		return false;
	if (rule == FUNCTIONS_WIN)
		drop_inner_labels(table);
	make_symbols(table, rule);
	return map_symbols(table, rule);
}

void symbol_table_free(struct symbol_table *table)
{
	for (size_t i = 0; table->names && i < table->count; i++)
		if (table->names[i])
			free(table->names[i]);
	free(table->names);
	vec_free(&table->covered);
	if (!table->file.contents.data) {
		free(table->first_entries);
		free(table->symbols);
		vec_free(&table->entries);
		vec_free(&table->sources);
	}
	index_file_close(&table->file);
	*table = (struct symbol_table){ 0 };
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	uint32_t started = address_index_count(&table->index, address);
	if (started && address < table->symbols[started - 1].end)
		return &table->symbols[started - 1];
	uint32_t index = range_map_find(&table->covered, address);
	return index == NO_RANGE ? NULL : &table->symbols[index];
}

const struct symbol_entry *symbol_table_entry(struct symbol_table *table, const struct symbol *symbol)
{
	const uint32_t *first = &table->first_entries[symbol - table->symbols];
	return best_alias(table, first[0], first[1]);
}

const char *symbol_table_name(struct symbol_table *table, const struct symbol *symbol)
{
	size_t index = (size_t)(symbol - table->symbols);
	if (table->saved_names && table->saved_names[index])
		return (const char *)(table->text_base + table->saved_names[index]);
	char *known = atomic_load_explicit(&table->names[index], memory_order_acquire);
	if (known)
		return known;
	const struct symbol_entry *entry = symbol_table_entry(table, symbol);
	AUTO_FREE char *name = readable_name(table, entry);
	if (!name && !(name = strdup(table_text(table, entry->name))))
		return table_text(table, entry->name);
	return atomic_compare_exchange_strong(&table->names[index], &known, name) ? TAKE(name) : known;
}
