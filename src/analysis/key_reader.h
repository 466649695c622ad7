/*
 * Turns a sample into the words that identify its row. Each thread has a reader, which remembers the label of every
 * subject that it has met.
 *
 * A thread's name may not be known until the run ends. Its label is then provisional, a mark and an index among the
 * reader's waiting tasks, and key_reader_settle() replaces it.
 */
#pragma once

#include "analysis/layout.h"
#include "base/table.h"

struct key_memo {
	VEC(uint32_t) by_frame;
	uint64_t last_subject, last_detail;
	uint32_t last_label;
};

struct waiting_task {
	const struct task *task;
	uint32_t label; /* once settled */
};

struct key_reader {
	const struct layout *layout;
	const struct key_settings *settings;
	struct labels *labels;

	struct key_memo memos[MAX_COLUMNS];
	struct table by_subject;
	VEC(struct waiting_task) waiting;
	struct out text;
};

/* Writes the words of every key whose subject has its bit in `subjects`. False when memory runs out. */
MUST_CHECK bool key_reader_read(struct key_reader *reader, const struct key_input inputs[SUBJECT_COUNT],
				uint32_t subjects, uint32_t *keys);
/* After the run. False when memory runs out. */
MUST_CHECK bool key_reader_settle(struct key_reader *reader, uint32_t *keys);
void key_reader_free(struct key_reader *reader);

/* Takes a key's value back out of the words. Its `samples` is left zero. */
static inline struct key_value key_value_in(const uint32_t *keys, const struct column *column,
					    const struct labels *labels)
{
	const struct sort_key *key = column->key;
	struct key_value value = { 0 };
	keys += column->place;
	if (key->describe)
		value.label = label_at(labels, *keys++);
	if (key->number)
		value.number = key->flags & KEY_SMALL_NUMBER ? keys[0] : keys[0] | (uint64_t)keys[1] << 32;
	return value;
}
