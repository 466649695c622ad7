/*
 * Functions of one name in one binary: static ones of several files, or instances of a generic Rust function. Across
 * builds their addresses mean nothing, so they are told apart by their source file, Rust's hash, and last their order.
 */
#include "symbols/store.h"

enum { RUST_HASH_LENGTH = sizeof "17h0123456789abcdefE" - 1 };

static size_t length_without_hash(const char *name)
{
	size_t length = strlen(name);
	bool hashed = length > RUST_HASH_LENGTH && starts_with(name, "_ZN") &&
		      starts_with(name + length - RUST_HASH_LENGTH, "17h") && name[length - 1] == 'E';
	return hashed ? length - RUST_HASH_LENGTH : length;
}

static void print_origin(struct out *out, const struct symbol_table *table, const struct symbol_entry *entry)
{
	size_t low = 0, high = table->sources.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (table->sources.items[middle].first <= entry->order)
			low = middle + 1;
		else
			high = middle;
	}
	const char *name = table_text(table, entry->name);
	bool is_local = (entry->rank & (RANK_GLOBAL | RANK_NOT_WEAK)) == RANK_NOT_WEAK;
	out_printf(out, "/%s/%s/",
		   is_local && low ? base_name(table_text(table, table->sources.items[low - 1].file)) : "",
		   name + length_without_hash(name));
}

struct tally {
	struct interner texts;
	VEC(uint32_t) counts;
};

static void tally_free(struct tally *tally)
{
	interner_free(&tally->texts);
	vec_free(&tally->counts);
}

/* Adds `step` to the count of this text, and gives the sum; 0 when memory runs out. */
static uint32_t count_text(struct tally *tally, const char *text, size_t size, uint32_t step)
{
	uint32_t id = intern(&tally->texts, text, size);
	return id != INTERN_FAILED && vec_extend_to(&tally->counts, (size_t)id + 1) ? tally->counts.items[id] += step
										    : 0;
}

/* Sets each symbol's place among those of its name and origin, from 1, or leaves it 0 if it has no namesake. */
static bool number_namesakes(struct symbol_table *table, uint32_t *places)
{
	AUTO(tally_free) struct tally names = { 0 }, origins = { 0 };
	AUTO(out_free) struct out key = { 0 };
	for (uint32_t counting = 2; counting--;) {
		for (size_t i = 0; i < table->count; i++) {
			const struct symbol_entry *entry = symbol_table_entry(table, &table->symbols[i]);
			if (entry->plt)
				continue;
			const char *name = table_text(table, entry->name);
			uint32_t count = count_text(&names, name, length_without_hash(name), counting);
			if (!count)
				return false;
			if (counting || count == 1)
				continue;
			key.size = 0;
			out_text(&key, name);
			print_origin(&key, table, entry);
			if (key.failure || !(places[i] = count_text(&origins, key.data, key.size, 1)))
				return false;
		}
	}
	return true;
}

void print_lasting_identity(struct out *out, struct object *object, const struct symbol *symbol)
{
	struct object_contents *contents = object->contents;
	struct symbol_table *table = object_table(object);
	out_text(out, object->short_name);
	/* A JIT compiles one function many times. */
	if (object->kind == OBJECT_JIT || object->kind == OBJECT_JITDUMP || !symbol_table_holds(table, symbol))
		return;
	if (once_begin(&contents->namesakes_once)) {
		contents->namesakes = calloc(table->count, sizeof *contents->namesakes);
		if (!contents->namesakes || !number_namesakes(table, contents->namesakes))
			note_no_memory(object);
		once_end(&contents->namesakes_once);
	}
	uint32_t place = contents->namesakes ? contents->namesakes[symbol - table->symbols] : 0;
	if (place) {
		print_origin(out, table, symbol_table_entry(table, symbol));
		out_unsigned(out, place, 0);
	}
}
