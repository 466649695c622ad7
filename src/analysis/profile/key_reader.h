/*
 * Turns a sample into the words that identify its row. Each thread has a reader, which remembers the label of every
 * subject that it has met.
 *
 * A thread's name may not be known until the run ends. Its label is then provisional, a mark and an index among the
 * reader's waiting tasks, and key_reader_settle() replaces it.
 */
#pragma once

#include "analysis/profile/layout.h"
#include "base/table.h"

/* What a key's label depends on, and so what it is remembered by. */
enum label_source {
	NO_SOURCE,
	PER_SAMPLE,
	PER_VARIANT,
	PER_TRACE_VALUE,
	PER_TASK,
	PER_OBJECT,
	PER_SYMBOL,
	PER_DATA,
	PER_PARENT,
	PER_ACCESS,
	PER_FRAME
};

enum { RECENT_LABELS = 31 };

struct recent_label {
	const void *subject;
	uint32_t label;
};

struct key_memo {
	const struct sort_key *key;
	enum label_source source;
	uint16_t place;
	uint8_t column;
	VEC(uint32_t) by_frame;
	struct table by_subject;
	VEC(struct keyed_field) by_event;
	struct recent_label recent[RECENT_LABELS];
};

struct waiting_task {
	const struct task *task;
	uint32_t label; /* once settled */
};

struct key_reader {
	const struct layout *layout;
	const struct key_settings *settings;
	struct labels *labels;

	struct key_memo memos[MAX_COLUMNS]; /* one for each key */
	uint32_t key_count;
	VEC(struct waiting_task) waiting;
	struct interner trace_values; /* those too long for a number */
	struct out text;
};

/* What, beside its symbol, a frame's name depends on. */
static inline uint64_t frame_variety(const struct frame *frame)
{
	return (uint64_t)frame->mode << 1 | frame->inlined;
}

void key_reader_init(struct key_reader *reader, const struct layout *layout, const struct key_settings *settings,
		     struct labels *labels);
/* Writes the words of every key whose subject has its bit in `subjects`. False when memory runs out. */
MUST_CHECK bool key_reader_read(struct key_reader *reader, const struct key_input inputs[SUBJECT_COUNT],
				uint32_t subjects, uint32_t *keys);
/* Starts to fetch what is remembered of frames that are about to be read. */
void key_reader_prefetch(const struct key_reader *reader, const struct frame *const *frames, size_t count);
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
