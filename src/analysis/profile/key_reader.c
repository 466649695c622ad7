#include "analysis/profile/key_reader.h"

#include "fields/key_parts.h"

#define PROVISIONAL (UINT32_C(1) << 31)

static enum label_source source_of(const struct sort_key *key)
{
	if (!key->describe)
		return NO_SOURCE;
	if (key->flags & KEY_TRACED)
		return PER_TRACE_VALUE;
	if (key->flags & KEY_ACCESS)
		return PER_ACCESS;
	switch (key->subject) {
	case SUBJECT_SAMPLE:
		return key->variant ? PER_VARIANT : PER_SAMPLE;
	case SUBJECT_TASK:
		return PER_TASK;
	case SUBJECT_DATA:
		return PER_DATA;
	case SUBJECT_PARENT:
		return PER_PARENT;
	default:
		return key->describe == describe_object	  ? PER_OBJECT
		       : key->describe == describe_symbol ? PER_SYMBOL
							  : PER_FRAME;
	}
}

void key_reader_init(struct key_reader *reader, const struct layout *layout, const struct key_settings *settings,
		     struct labels *labels)
{
	*reader = (struct key_reader){ layout, settings, labels };
	for (uint32_t index = 0; index < layout->count; index++) {
		const struct column *column = &layout->columns[index];
		if (column->key)
			reader->memos[reader->key_count++] =
				(struct key_memo){ column->key, source_of(column->key), column->place, (uint8_t)index };
	}
}

static uint32_t describe(struct key_reader *reader, const struct key_memo *memo, const struct key_input *input)
{
	if (memo->source == PER_TRACE_VALUE)
		trace_key_describe(&reader->text, memo->key, &memo->by_event.items[input->visit->event->index],
				   input->visit);
	else
		memo->key->describe(&reader->text, input);
	return labels_add(reader->labels, memo->column, &reader->text, input->frame);
}

static uint32_t describe_or_wait(struct key_reader *reader, const struct key_memo *memo, const struct key_input *input)
{
	if (memo->source != PER_TASK || (input->task->named && !(memo->key->flags & KEY_LAST_NAME)))
		return describe(reader, memo, input);
	if (!vec_append(&reader->waiting, (struct waiting_task){ input->task }))
		return NO_LABEL;
	return PROVISIONAL | (uint32_t)(reader->waiting.count - 1);
}

static uint32_t label_of_new_subject(struct key_reader *reader, struct key_memo *memo, const struct key_input *input,
				     uint64_t subject, uint64_t detail)
{
	union table_value *place = table_put(&memo->by_subject, subject, detail);
	return place ? (uint32_t)(place->number = describe_or_wait(reader, memo, input)) : NO_LABEL;
}

static inline uint32_t label_of_subject(struct key_reader *reader, struct key_memo *memo, const struct key_input *input,
					uint64_t subject, uint64_t detail)
{
	uint32_t label = (uint32_t)table_get(&memo->by_subject, subject, detail).number;
	return LIKELY(label) ? label : label_of_new_subject(reader, memo, input, subject, detail);
}

/* For subjects that are few, or come in runs. */
static inline uint32_t label_of_recent(struct key_reader *reader, struct key_memo *memo, const struct key_input *input,
				       const void *subject)
{
	struct recent_label *recent = &memo->recent[(uintptr_t)subject / sizeof(uint64_t) % RECENT_LABELS];
	if (UNLIKELY(recent->subject != subject || !recent->label))
		*recent =
			(struct recent_label){ subject, label_of_subject(reader, memo, input, (uintptr_t)subject, 0) };
	return recent->label;
}

static uint32_t label_of_new_frame(struct key_reader *reader, struct key_memo *memo, const struct key_input *input)
{
	const struct frame *frame = input->frame;
	if (!vec_extend_to(&memo->by_frame, (size_t)frame->id + 1))
		return NO_LABEL;
	return memo->by_frame.items[frame->id] =
		       memo->source == PER_SYMBOL
			       ? label_of_subject(reader, memo, input, (uintptr_t)frame->symbol, frame_variety(frame))
			       : describe(reader, memo, input);
}

static inline uint32_t label_of_frame(struct key_reader *reader, struct key_memo *memo, const struct key_input *input)
{
	uint32_t id = input->frame->id, label = id < memo->by_frame.count ? memo->by_frame.items[id] : NO_LABEL;
	return LIKELY(label) ? label : label_of_new_frame(reader, memo, input);
}

static uint32_t label_of_trace_value(struct key_reader *reader, struct key_memo *memo, const struct key_input *input)
{
	const struct event *event = input->visit->event;
	if (!vec_extend_to(&memo->by_event, (size_t)event->index + 1))
		return NO_LABEL;
	struct keyed_field *found = &memo->by_event.items[event->index];
	if (!found->settled && !trace_key_find(memo->key, reader->settings, event, found))
		return NO_LABEL;
	if (!found->field)
		return label_of_recent(reader, memo, input, NULL);
	struct span bytes = trace_key_bytes(found, input->visit);
	uint64_t value = 0;
	if (bytes.size > sizeof value &&
	    (value = intern(&reader->trace_values, bytes.data, bytes.size)) == INTERN_FAILED)
		return NO_LABEL;
	if (bytes.size && bytes.size <= sizeof value)
		memcpy(&value, bytes.data, bytes.size);
	return label_of_subject(reader, memo, input, value, (uint64_t)(event->index + 1) << 32 | bytes.size);
}

static inline uint32_t label_of(struct key_reader *reader, struct key_memo *memo, const struct key_input *input)
{
	const struct frame *frame = input->frame;
	switch (memo->source) {
	case PER_VARIANT:
		return label_of_subject(reader, memo, input, memo->key->variant(input), 0);
	case PER_TRACE_VALUE:
		return label_of_trace_value(reader, memo, input);
	case PER_TASK:
		return label_of_recent(reader, memo, input, input->task);
	case PER_OBJECT:
		return label_of_recent(reader, memo, input, frame->object);
	case PER_DATA:
		return label_of_subject(reader, memo, input,
					frame->symbol ? (uintptr_t)frame->symbol : (uintptr_t)frame->object,
					frame->mode);
	case PER_PARENT:
		return label_of_subject(reader, memo, input, (uintptr_t)frame, 0);
	case PER_ACCESS:
		return label_of_subject(reader, memo, input, (uintptr_t)frame, input_has_skid(input));
	case PER_SYMBOL:
	case PER_FRAME:
		return label_of_frame(reader, memo, input);
	default:
		return describe(reader, memo, input);
	}
}

bool key_reader_read(struct key_reader *reader, const struct key_input inputs[SUBJECT_COUNT], uint32_t subjects,
		     uint32_t *keys)
{
	for (struct key_memo *memo = reader->memos, *end = memo + reader->key_count; memo < end; memo++) {
		const struct sort_key *key = memo->key;
		if (!(subjects >> key->subject & 1))
			continue;
		const struct key_input *input = &inputs[key->subject];
		uint32_t *word = keys + memo->place;
		if (key->describe) {
			*word = label_of(reader, memo, input);
			if (UNLIKELY(*word++ == NO_LABEL))
				return false;
		}
		if (key->number) {
			uint64_t number = key->number(input);
			word[0] = (uint32_t)number;
			if (!(key->flags & KEY_SMALL_NUMBER))
				word[1] = (uint32_t)(number >> 32);
		}
		if (UNLIKELY(key->hidden != NULL))
			memcpy(word + 2, &(uint64_t){ key->hidden(input) }, sizeof(uint64_t));
	}
	return true;
}

void key_reader_prefetch(const struct key_reader *reader, const struct frame *const *frames, size_t count)
{
	for (const struct key_memo *memo = reader->memos; memo < reader->memos + reader->key_count; memo++) {

		for (size_t i = 0; memo->by_frame.count && i < count; i++)
			__builtin_prefetch(&memo->by_frame.items[MIN(frames[i]->id, memo->by_frame.count - 1)]);
	}
}

bool key_reader_settle(struct key_reader *reader, uint32_t *keys)
{
	for (uint32_t i = 0; reader->waiting.count && i < reader->key_count; i++) {
		const struct key_memo *memo = &reader->memos[i];
		if (memo->source != PER_TASK || !(keys[memo->place] & PROVISIONAL))
			continue;
		struct waiting_task *waiting = &reader->waiting.items[keys[memo->place] & ~PROVISIONAL];
		if (!waiting->label)
			waiting->label =
				describe(reader, memo, &(struct key_input){ reader->settings, .task = waiting->task });
		if (!waiting->label)
			return false;
		keys[memo->place] = waiting->label;
	}
	return true;
}

void key_reader_free(struct key_reader *reader)
{
	for (uint32_t i = 0; i < reader->key_count; i++) {
		vec_free(&reader->memos[i].by_frame);
		table_free(&reader->memos[i].by_subject);
		vec_free(&reader->memos[i].by_event);
	}
	interner_free(&reader->trace_values);
	vec_free(&reader->waiting);
	out_free(&reader->text);
}
