#include "analysis/key_reader.h"

#define PROVISIONAL (UINT32_C(1) << 31)

static uint32_t describe(struct key_reader *reader, uint32_t index, const struct key_input *input)
{
	reader->layout->columns[index].key->describe(&reader->text, input);
	return labels_add(reader->labels, (uint8_t)index, &reader->text, input->frame);
}

static uint32_t describe_or_wait(struct key_reader *reader, uint32_t index, const struct key_input *input)
{
	const struct sort_key *key = reader->layout->columns[index].key;
	if (key->subject != SUBJECT_TASK || (input->task->named && !(key->flags & KEY_LAST_NAME)))
		return describe(reader, index, input);
	if (!vec_append(&reader->waiting, (struct waiting_task){ input->task }))
		return NO_LABEL;
	return PROVISIONAL | (uint32_t)(reader->waiting.count - 1);
}

static inline uint32_t label_of_subject(struct key_reader *reader, uint32_t index, const struct key_input *input,
					uint64_t subject, uint64_t detail)
{
	struct key_memo *memo = &reader->memos[index];
	if (LIKELY(memo->last_subject == subject && memo->last_detail == detail && memo->last_label))
		return memo->last_label;
	uint64_t subkey = detail * MAX_COLUMNS + index;
	uint32_t label = (uint32_t)table_get(&reader->by_subject, subject, subkey).number;
	if (UNLIKELY(!label)) {
		union table_value *place = table_put(&reader->by_subject, subject, subkey);
		if (!place)
			return NO_LABEL;
		place->number = label = describe_or_wait(reader, index, input);
	}
	memo->last_subject = subject;
	memo->last_detail = detail;
	return memo->last_label = label;
}

static inline uint32_t label_of_frame(struct key_reader *reader, uint32_t index, const struct key_input *input)
{
	struct key_memo *memo = &reader->memos[index];
	size_t id = input->frame->id;
	if (!vec_extend_to(&memo->by_frame, id + 1))
		return NO_LABEL;
	if (UNLIKELY(!memo->by_frame.items[id]))
		memo->by_frame.items[id] = describe(reader, index, input);
	return memo->by_frame.items[id];
}

static inline uint32_t label_of(struct key_reader *reader, uint32_t index, const struct sort_key *key,
				const struct key_input *input)
{
	const struct frame *frame = input->frame;
	switch (key->subject) {
	case SUBJECT_SAMPLE:
		return key->variant ? label_of_subject(reader, index, input, key->variant(input), 0)
				    : describe(reader, index, input);
	case SUBJECT_TASK:
		return label_of_subject(reader, index, input, (uintptr_t)input->task, 0);
	case SUBJECT_DATA:
		return label_of_subject(reader, index, input,
					frame->symbol ? (uintptr_t)frame->symbol : (uintptr_t)frame->object,
					frame->mode);
	case SUBJECT_PARENT:
		return label_of_subject(reader, index, input, (uintptr_t)frame, 0);
	default:
		return label_of_frame(reader, index, input);
	}
}

bool key_reader_read(struct key_reader *reader, const struct key_input inputs[SUBJECT_COUNT], uint32_t subjects,
		     uint32_t *keys)
{
	const struct layout *layout = reader->layout;
	for (uint32_t index = 0; index < layout->count; index++) {
		const struct sort_key *key = layout->columns[index].key;
		if (!key || !(subjects >> key->subject & 1))
			continue;
		const struct key_input *input = &inputs[key->subject];
		uint32_t *word = keys + layout->columns[index].place;
		if (key->describe) {
			*word = label_of(reader, index, key, input);
			if (UNLIKELY(*word++ == NO_LABEL))
				return false;
		}
		if (key->number) {
			uint64_t number = key->number(input);
			word[0] = (uint32_t)number;
			if (!(key->flags & KEY_SMALL_NUMBER))
				word[1] = (uint32_t)(number >> 32);
		}
		if (UNLIKELY(key->flags & KEY_PER_MAPPING))
			memcpy(word + 2, &(uint64_t){ input->frame->symbol ? 0 : input->ip }, sizeof input->ip);
	}
	return true;
}

bool key_reader_settle(struct key_reader *reader, uint32_t *keys)
{
	const struct layout *layout = reader->layout;
	for (uint32_t index = 0; reader->waiting.count && index < layout->count; index++) {
		const struct column *column = &layout->columns[index];
		if (!column->key || column->key->subject != SUBJECT_TASK || !(keys[column->place] & PROVISIONAL))
			continue;
		struct waiting_task *waiting = &reader->waiting.items[keys[column->place] & ~PROVISIONAL];
		if (!waiting->label)
			waiting->label =
				describe(reader, index, &(struct key_input){ reader->settings, .task = waiting->task });
		if (!waiting->label)
			return false;
		keys[column->place] = waiting->label;
	}
	return true;
}

void key_reader_free(struct key_reader *reader)
{
	for (size_t i = 0; i < COUNT_OF(reader->memos); i++)
		vec_free(&reader->memos[i].by_frame);
	table_free(&reader->by_subject);
	vec_free(&reader->waiting);
	out_free(&reader->text);
}
