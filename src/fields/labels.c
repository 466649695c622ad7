#include "fields/labels.h"

static uint32_t add_locked(struct labels *labels, const struct out *text, uint32_t hash, const struct frame *frame)
{
	labels->spare = labels->spare ?: arena_new(&labels->arena, struct label);
	if (!labels->spare || !vec_reserve(&labels->list, labels->list.count + 1))
		return NO_LABEL;
	uint32_t index = intern_hashed(&labels->texts, text->data, text->size, hash);
	if (index == INTERN_FAILED)
		return NO_LABEL;
	if (index == labels->list.count) {
		const char *copy = (const char *)labels->texts.entries.items[index].data;
		*labels->spare = (struct label){
			.text = copy,
			.size = (uint32_t)strlen(copy),
			.full_size = (uint32_t)text->size,
			.object = frame ? frame->object : NULL,
			.symbol = frame ? frame->symbol : NULL,
			.inlined = frame && frame->inlined,
		};
		labels->list.items[labels->list.count++] = TAKE(labels->spare);
	}
	return index + 1;
}

uint32_t labels_add(struct labels *labels, uint8_t kind, struct out *text, const struct frame *frame)
{
	out_char(text, '\0');
	out_char(text, (char)kind);
	if (text->failure)
		return NO_LABEL;
	uint32_t hash = interner_hash(text->data, text->size);
	pthread_mutex_lock(&labels->lock);
	uint32_t id = add_locked(labels, text, hash, frame);
	pthread_mutex_unlock(&labels->lock);
	text->size = 0;
	return id;
}

int labels_compare(const struct label *a, const struct label *b, uint32_t start)
{
	int order = memcmp(a->text + start, b->text + start, MIN(a->full_size, b->full_size) - start);
	return order ? order : COMPARE(a->full_size, b->full_size);
}

void labels_free(struct labels *labels)
{
	interner_free(&labels->texts);
	vec_free(&labels->list);
	arena_free(&labels->arena);
}
