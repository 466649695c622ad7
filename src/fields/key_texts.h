/* The labels of single samples, for outputs that have a row for each: `script` and the Parquet table. */
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "fields/sort_key.h"

enum { MAX_KEY_FIELDS = 14 };

/* Keys that have a `field`. Zeroed, it is empty. */
struct key_fields {
	const struct sort_key *keys[MAX_KEY_FIELDS];
	uint32_t count;
};

/* Each keeps the order of the others. */
void key_fields_add(struct key_fields *fields, const struct sort_key *key);
void key_fields_remove(struct key_fields *fields, const struct sort_key *key);

/* One worker's own. Zeroed but for its settings, it is empty. */
struct key_texts {
	const struct key_settings *settings;
	struct table known; /* by key and subject */
	struct interner texts;
	struct out scratch;
};

/* A key's label without padding, or "" if it says nothing. It lives as long as `texts`. NULL when memory runs out. */
const char *key_text(struct key_texts *texts, const struct sort_key *key, const struct visit *visit);
void key_texts_free(struct key_texts *texts);
