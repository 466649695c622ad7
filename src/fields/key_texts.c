#include "fields/key_texts.h"

void key_fields_add(struct key_fields *fields, const struct sort_key *key)
{
	key_fields_remove(fields, key);
	if (fields->count < MAX_KEY_FIELDS)
		fields->keys[fields->count++] = key;
}

void key_fields_remove(struct key_fields *fields, const struct sort_key *key)
{
	uint32_t kept = 0;
	for (uint32_t i = 0; i < fields->count; i++)
		if (fields->keys[i] != key)
			fields->keys[kept++] = fields->keys[i];
	fields->count = kept;
}

static const char *describe(struct key_texts *texts, const struct sort_key *key, const struct key_input *input)
{
	texts->scratch.size = 0;
	key->describe(&texts->scratch, input);
	const char *text = out_trimmed_string(&texts->scratch);
	text += strspn(text, " ");
	if (texts->scratch.failure)
		return NULL;
	return same_text(text, "N/A") || same_text(text, "(unknown)") ? "" : intern_string(&texts->texts, text);
}

const char *key_text(struct key_texts *texts, const struct sort_key *key, const struct visit *visit)
{
	if (key->sample_type & ~visit->event->attr.sample_type)
		return "";
	const struct key_input input = { texts->settings, visit, .task = visit->task, .frame = visit->frame };
	uint64_t subject =
		key->variant ? key->variant(&input)
			     : (uint64_t)visit->frame->id << 1 | (key->flags & KEY_ACCESS && input_has_skid(&input));
	const char *text = table_get(&texts->known, (uintptr_t)key, subject).pointer;
	if (LIKELY(text))
		return text;
	union table_value *place = table_put(&texts->known, (uintptr_t)key, subject);
	return place ? place->pointer = (void *)describe(texts, key, &input) : NULL;
}

void key_texts_free(struct key_texts *texts)
{
	table_free(&texts->known);
	interner_free(&texts->texts);
	out_free(&texts->scratch);
}
