#include "export/table/dictionary.h"

#include <endian.h>

void dictionary_restart(struct dictionary *dictionary, size_t number_size)
{
	interner_free(&dictionary->values);
	interner_free(&dictionary->pointers);
	dictionary->by_pointer.count = 0;
	dictionary->number_size = number_size;
	dictionary->era++;
}

static uint32_t index_of_text(struct dictionary *dictionary, uint64_t pointer)
{
	uint32_t id = intern(&dictionary->pointers, &pointer, sizeof pointer);
	if (id < dictionary->by_pointer.count)
		return dictionary->by_pointer.items[id];
	struct out *text = &dictionary->text;
	text->size = 0;
	out_unicode_name(text, (const char *)(uintptr_t)pointer);
	uint32_t index = intern(&dictionary->values, out_string(text), text->size);
	return id != INTERN_FAILED && !text->failure && vec_append(&dictionary->by_pointer, index) ? index
												   : INTERN_FAILED;
}

uint32_t dictionary_look_up(struct dictionary *dictionary, uint64_t value)
{
	uint64_t stored = htole64(value);
	uint32_t index = dictionary->number_size ? intern(&dictionary->values, &stored, dictionary->number_size)
						 : index_of_text(dictionary, value);
	dictionary->failed |= index == INTERN_FAILED;
	return index;
}

void dictionary_free(struct dictionary *dictionary)
{
	dictionary_restart(dictionary, 0);
	vec_free(&dictionary->by_pointer);
	out_free(&dictionary->text);
}
