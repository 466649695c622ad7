/*
 * The fields of tracepoints as sort keys. They depend on the recording, so a layout makes its own from words such as
 * `next_pid`, `switch.next_pid`, `%1.next_pid`, `switch.*` and `trace_fields`, each with `/raw` or without.
 */
#pragma once

#include "fields/sort_key.h"
#include "tracepoint/tracepoints.h"

/* It names its event and field, as each input has its own formats. */
struct trace_key {
	struct sort_key key; /* first; it has KEY_TRACED */
	const char *event;   /* NULL for all that have the field */
	uint32_t size;	     /* and then of this size, as that decides the column's width */
	bool raw;
	char name[64];
};

enum { MOST_TRACE_KEYS = 64 };

struct trace_keys {
	struct trace_key list[MOST_TRACE_KEYS];
	uint32_t count;
};

/* Sets a bit in `named` for each key that the word stands for, which may be none. New ones are added to `keys`. */
MUST_CHECK enum sift_status trace_keys_named(struct trace_keys *keys, const char *word,
					     const struct key_settings *settings, uint64_t *named,
					     struct sift_error *err);

/* Where the samples of one event have a key's field. */
struct keyed_field {
	const struct tracepoint *tracepoint;
	const struct trace_field *field; /* NULL if they lack it */
	bool settled;
};

/* False when memory runs out. */
MUST_CHECK bool trace_key_find(const struct sort_key *key, const struct key_settings *settings,
			       const struct event *event, struct keyed_field *found);
/* The bytes that tell its values apart. */
struct span trace_key_bytes(const struct keyed_field *found, const struct visit *visit);
/* Writes the label, which is empty if the sample lacks the field. */
void trace_key_describe(struct out *text, const struct sort_key *key, const struct keyed_field *found,
			const struct visit *visit);

static inline bool label_has_field(const struct label *label)
{
	/* labels_add() gives every label two hidden bytes. */
	return label && label->full_size > label->size + 2;
}

/* As in perf, by the recorded bytes, falling. */
int trace_labels_compare(const struct label *a, const struct label *b);
