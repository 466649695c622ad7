#include "engine/deferred.h"

/* Past this many, the waiting samples go on without the user part. */
enum { MAX_HELD_SAMPLES = 1 << 16 };

struct held_sample {
	struct held_sample *next; /* the one before it, of the same thread */
	uint64_t cookie, number;
	struct timed_record timed;
};

enum sift_status defer_sample(struct deferred *waiting, const struct timed_record *timed, struct sift_error *err)
{
	struct sample sample;
	if (!sample_parse(timed->event, &timed->record, &sample) || sample.chain.count < 2 ||
	    words_at(sample.chain, sample.chain.count - 2) != CONTEXT_USER_DEFERRED)
		return sequence_sample(waiting->samples, timed, NULL, err);
	if (waiting->held == MAX_HELD_SAMPLES)
		TRY(abandon_deferred(waiting, err));

	union table_value *newest = table_put(&waiting->held_by_tid, (uint32_t)sample.tid, 0);
	struct held_sample *held = newest ? malloc(sizeof *held) : NULL;
	TRY_ALLOC(held, err);
	*held = (struct held_sample){ newest->pointer, words_at(sample.chain, sample.chain.count - 1),
				      waiting->held_total++, *timed };
	chunk_hold(timed->record.chunk);
	newest->pointer = held;
	waiting->held++;
	return SIFT_OK;
}

static int compare_held(const void *a, const void *b)
{
	return COMPARE((*(struct held_sample *const *)a)->number, (*(struct held_sample *const *)b)->number);
}

/* Passes on the samples of these slots' threads, oldest first. */
static enum sift_status pass_on(struct deferred *waiting, struct table_slot *slots, size_t slot_count,
				const struct deferred_chain_record *deferred, struct sift_error *err)
{
	AUTO_VEC VEC(struct held_sample *) all = { 0 };
	for (size_t i = 0; i < slot_count; i++)
		for (struct held_sample *held = slots[i].value.pointer; held; held = held->next)
			TRY_ALLOC(vec_append(&all, held), err);
	for (size_t i = 0; i < slot_count; i++)
		slots[i].value.pointer = NULL;
	waiting->held -= all.count;
	vec_sort(&all, compare_held);

	enum sift_status status = SIFT_OK;
	vec_each(held, &all) {
		bool matches = deferred && deferred->cookie == (*held)->cookie;
		if (status == SIFT_OK)
			status = sequence_sample(waiting->samples, &(*held)->timed, matches ? &deferred->chain : NULL,
						 err);
		chunk_release((*held)->timed.record.chunk);
		free(*held);
	}
	return status;
}

enum sift_status resume_deferred(struct deferred *waiting, const struct timed_record *timed, struct sift_error *err)
{
	struct deferred_chain_record deferred;
	if (!parse_deferred_chain(&timed->record, &deferred))
		recording_note_damage(waiting->samples->recording, &timed->record, "is too short");
	else if (waiting->held)
		return pass_on(waiting, table_probe(&waiting->held_by_tid, (uint32_t)timed->stamp.tid, 0), 1, &deferred,
			       err);
	return SIFT_OK;
}

enum sift_status abandon_deferred(struct deferred *waiting, struct sift_error *err)
{
	return pass_on(waiting, waiting->held_by_tid.slots, waiting->held_by_tid.capacity, NULL, err);
}

void deferred_free(struct deferred *waiting)
{
	for (size_t i = 0; i < waiting->held_by_tid.capacity; i++) {
		for (struct held_sample *held = waiting->held_by_tid.slots[i].value.pointer, *next; held; held = next) {
			next = held->next;
			chunk_release(held->timed.record.chunk);
			free(held);
		}
	}
	table_free(&waiting->held_by_tid);
}
