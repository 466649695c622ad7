/* All sort keys and measures by name, for the flags that choose them and for those flags' help. */
#pragma once

#include "fields/measure.h"

/* The first that has this name, or unless `whole` one that starts with it; in any case. NULL if there is none. */
const struct sort_key *key_named(const char *word, bool whole);
const struct measure *measure_named(const char *word, bool whole);
/* The key that gives the `script` field and the Parquet column of this name, or NULL. */
const struct sort_key *key_of_field(const char *name);

extern const struct sort_key *const key_tables[];
#define for_each_key(key)                                                                                              \
	for (const struct sort_key *const *table_ = key_tables; *table_; table_++)                                     \
		for (__auto_type key = *table_; key->name; key++)

enum { HELP_WIDTH = 72 };

/* `column` is how far the line has got; HELP_WIDTH starts a new one. */
void list_name(struct out *help, const char *name, size_t *column);
/* Each appends lines of names. */
void list_keys(struct out *help);
void list_measures(struct out *help);
