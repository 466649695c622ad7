/* All sort keys and measures by name, for the flags that choose them and for those flags' help. */
#pragma once

#include "fields/measure.h"

/* The first that has this name, or unless `whole` one that starts with it; in any case. NULL if there is none. */
const struct sort_key *key_named(const char *word, bool whole);
const struct measure *measure_named(const char *word, bool whole);

/* Each appends lines of names. */
void list_keys(struct out *help);
void list_measures(struct out *help);
