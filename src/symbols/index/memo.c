/* A file has the number of its slots, the slots of a hash table, and then lists of texts and the texts themselves. */
#include "symbols/index/memo.h"

#include "base/table.h"

/* Past this, a memo starts afresh. */
enum { MOST_ANSWERS = 1 << 21 };

struct slot {
	uint64_t address, number;
	uint32_t list; /* where the offsets of its texts are */
	uint16_t question;
	uint8_t count;
	bool used;
};

struct slots {
	uint64_t count; /* a power of two, at most three quarters of them used */
	struct slot items[];
};

static const struct slots *slots_of(const struct memo *memo)
{
	return (const struct slots *)memo->file.contents.data;
}

static const uint8_t *heap_of(const struct slots *slots)
{
	return (const uint8_t *)(slots->items + slots->count);
}

static size_t place_of(const struct slots *slots, uint64_t address, uint32_t question)
{
	for (size_t at = table_hash(address, question);; at++) {
		const struct slot *slot = &slots->items[at & (slots->count - 1)];
		if (!slot->used || (slot->address == address && slot->question == question))
			return at & (slots->count - 1);
	}
}

static void read_answer(const struct slots *slots, const struct slot *slot, struct answer *answer)
{
	const uint32_t *offsets = (const uint32_t *)(heap_of(slots) + slot->list);
	answer->number = slot->number;
	answer->count = slot->count;
	for (uint32_t i = 0; i < slot->count; i++)
		answer->texts[i] = (const char *)heap_of(slots) + offsets[i];
}

void memo_open(struct memo *memo, const char *directory)
{
	if (!once_begin(&memo->opening))
		return;
	memo->file = index_file_open(directory, memo->key);
	once_end(&memo->opening);
}

bool memo_find(const struct memo *memo, uint64_t address, uint32_t question, struct answer *answer)
{
	const struct slots *slots = slots_of(memo);
	const struct slot *slot = slots ? &slots->items[place_of(slots, address, question)] : NULL;
	if (slot && slot->used)
		read_answer(slots, slot, answer);
	return slot && slot->used;
}

void memo_add(struct memo *memo, uint64_t address, uint32_t question, const struct answer *answer)
{
	if (!memo->key.low)
		return;
	pthread_mutex_lock(&memo->lock);
	size_t first = memo->added_texts.count;
	bool whole = memo->added.count < MOST_ANSWERS;
	for (uint32_t i = 0; whole && i < answer->count; i++)
		whole = vec_append(&memo->added_texts, intern_string(&memo->texts, answer->texts[i])) &&
			vec_last(&memo->added_texts);
	if (whole)
		(void)!vec_append(&memo->added,
				  (struct new_answer){ address, answer->number, question, answer->count, first });
	pthread_mutex_unlock(&memo->lock);
}

struct memo_writer {
	struct slots *slots;
	struct out heap;
	struct table offsets; /* of texts, by their addresses here; plus one */
};

static void writer_free(struct memo_writer *writer)
{
	free(writer->slots);
	out_free(&writer->heap);
	table_free(&writer->offsets);
}

static bool put_answer(struct memo_writer *writer, struct new_answer answer, const char *const *texts)
{
	struct slot *slot = &writer->slots->items[place_of(writer->slots, answer.address, answer.question)];
	uint32_t offsets[MEMO_MOST_TEXTS];
	if (slot->used)
		return true;
	for (uint32_t i = 0; i < answer.count; i++) {
		union table_value *known = table_put(&writer->offsets, (uintptr_t)texts[i], 0);
		if (!known)
			return false;
		if (!known->number) {
			known->number = writer->heap.size + 1;
			out_bytes(&writer->heap, texts[i], strlen(texts[i]) + 1);
			out_repeat(&writer->heap, '\0', (int64_t)(-writer->heap.size % sizeof *offsets));
		}
		offsets[i] = (uint32_t)known->number - 1;
	}
	*slot = (struct slot){
		answer.address,	       answer.number, (uint32_t)writer->heap.size, (uint16_t)answer.question,
		(uint8_t)answer.count, true
	};
	out_bytes(&writer->heap, offsets, answer.count * sizeof *offsets);
	return writer->heap.size < UINT32_MAX;
}

bool memo_save(const struct memo *memo, const char *directory)
{
	const struct slots *old = slots_of(memo);
	size_t kept = 0, count = 2;
	if (!memo->added.count)
		return false;
	for (size_t i = 0; old && i < old->count; i++)
		kept += old->items[i].used;
	if (kept > MOST_ANSWERS)
		old = NULL;
	while (count * 3 / 4 < memo->added.count + (old ? kept : 0))
		count *= 2;
	size_t size = sizeof *old + count * sizeof *old->items;
	AUTO(writer_free) struct memo_writer writer = { calloc(1, size) };
	if (!writer.slots)
		return false;
	writer.slots->count = count;
	for (const struct slot *slot = old ? old->items : NULL; old && slot < old->items + old->count; slot++) {
		struct answer answer;
		read_answer(old, slot, &answer);
		if (slot->used &&
		    !put_answer(&writer,
				(struct new_answer){ slot->address, slot->number, slot->question, slot->count },
				answer.texts))
			return false;
	}
	vec_each(added, &memo->added)
		if (!put_answer(&writer, *added, added->count ? memo->added_texts.items + added->first_text : NULL))
			return false;
	struct index_draft draft;
	if (!index_draft_start(&draft, directory, memo->key))
		return false;
	out_bytes(&draft.contents, writer.slots, size);
	out_append(&draft.contents, &writer.heap);
	index_draft_finish(&draft);
	return true;
}

void memo_free(struct memo *memo)
{
	index_file_close(&memo->file);
	vec_free(&memo->added);
	vec_free(&memo->added_texts);
	interner_free(&memo->texts);
}
