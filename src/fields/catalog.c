#include "fields/catalog.h"

#include <strings.h>

const struct sort_key *const key_tables[] = { general_keys, branch_keys, memory_keys, type_keys, wait_keys, NULL };

static bool name_fits(const char *name, const char *word, bool whole)
{
	return whole ? strcasecmp(name, word) == 0 : strncasecmp(name, word, strlen(word)) == 0;
}

const struct sort_key *key_named(const char *word, bool whole)
{
	for_each_key(key)
		if (name_fits(key->name, word, whole))
			return key;
	return NULL;
}

const struct sort_key *key_of_field(const char *name)
{
	for_each_key(key)
		if (key->field && same_text(key->field, name))
			return key;
	return NULL;
}

const struct measure *measure_named(const char *word, bool whole)
{
	for (const struct measure *measure = measures; measure->name; measure++)
		if (name_fits(measure->name, word, whole))
			return measure;
	return NULL;
}

void list_name(struct out *help, const char *name, size_t *column)
{
	bool breaks = *column + strlen(name) > HELP_WIDTH;
	out_printf(help, "%s%s", breaks ? "\n  " : " ", name);
	*column = (breaks ? 2 : *column + 1) + strlen(name);
}

void list_keys(struct out *help)
{
	static const struct {
		uint32_t flags;
		const char *title;
	} modes[] = { { 0, "always:" }, { KEY_BRANCH_MODE, "with -b:" }, { KEY_MEMORY_MODE, "with --mem-mode:" } };
	for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
		size_t column = strlen(modes[mode].title);
		out_printf(help, "\n%s", modes[mode].title);
		for_each_key(key)
			if ((key->flags & (KEY_BRANCH_MODE | KEY_MEMORY_MODE)) == modes[mode].flags)
				list_name(help, key->name, &column);
	}
}

void list_measures(struct out *help)
{
	size_t column = HELP_WIDTH;
	for (const struct measure *measure = measures; measure->name; measure++)
		list_name(help, measure->name, &column);
}
