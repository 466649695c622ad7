#include "engine/samples.h"

/* A copied stack is mostly never looked at. */
enum { MAX_SAMPLE_WEIGHT = 1536 };

struct event_tally *event_tally_of(struct tally *tally, const struct event *event)
{
	return vec_extend_to(&tally->events, (size_t)event->index + 1) ? &tally->events.items[event->index] : NULL;
}

static enum sift_status count_sample(struct serial_samples *samples, const struct event *event, struct sift_error *err)
{
	struct event_tally *tally = event_tally_of(samples->tally, event);
	TRY_ALLOC(tally, err);
	tally->samples++;
	return SIFT_OK;
}

static enum sift_status add_item(struct serial_samples *samples, const struct timed_record *timed, int32_t pid,
				 int32_t tid, struct item **item, struct sift_error *err)
{
	const struct live_thread *thread = machine_thread(samples->batches->machine, pid, tid);
	TRY_ALLOC(thread, err);
	TRY(batches_add_item(samples->batches, show_sample, &timed->record, thread,
			     MIN(timed->record.size, (size_t)MAX_SAMPLE_WEIGHT), item, err));
	(*item)->event = timed->event;
	return SIFT_OK;
}

/* The deferred addresses take the place of the cookie, which is the chain's last word. */
static bool join_chains(struct arena *arena, struct words chain, struct words deferred, struct words *joined)
{
	size_t kept = (chain.count - 1) * sizeof(uint64_t), added = deferred.count * sizeof(uint64_t);
	uint8_t *words = arena_alloc(arena, kept + added);
	if (!words)
		return false;
	memcpy(words, chain.data, kept);
	memcpy(words + kept, deferred.data, added);
	*joined = (struct words){ words, chain.count - 1 + deferred.count, chain.swapped };
	return true;
}

static enum sift_status add_parsed(struct serial_samples *samples, const struct timed_record *timed,
				   struct sample sample, struct amendment amendment, const struct words *deferred,
				   struct sift_error *err)
{
	TRY(count_sample(samples, amendment.event ? amendment.event : timed->event, err));
	const struct consumer *consumer = samples->batches->consumer;
	if (!consumer->sample)
		return SIFT_OK;
	struct item *item;
	TRY(add_item(samples, timed, sample.pid, sample.tid, &item, err));
	struct arena *arena = &samples->batches->open->arena;
	if (deferred)
		TRY_ALLOC(join_chains(arena, sample.chain, *deferred, &amendment.chain), err);
	if (samples->stitcher)
		TRY_ALLOC(stitch_calls(samples->stitcher, samples->recording, timed->event, &sample, arena,
				       &amendment.open_calls),
			  err);
	item->detail = arena_copy(arena, &amendment, sizeof amendment);
	TRY_ALLOC(item->detail, err);
	item->cgroup = table_get(&samples->batches->machine->cgroups, sample.cgroup, 0).pointer;
	if (consumer->preview) {
		const struct event *event = timed->event;
		amend_sample(&amendment, &event, &sample);
		item->carry = consumer->preview(consumer->preview_context, event, &sample);
	}
	return SIFT_OK;
}

/* Each counter that has moved since it was last read gives a sample, whose period is how far. */
static enum sift_status add_reads(struct serial_samples *samples, const struct timed_record *timed,
				  const struct sample *sample, const struct words *deferred, struct sift_error *err)
{
	const struct attr *attr = &timed->event->attr;
	uint32_t tid = attr_has(attr, ATTR_INHERIT) && attr->sample_type & SAMPLE_TID ? (uint32_t)sample->tid : 0;
	for (uint32_t i = 0; i < sample->reads.count; i++) {
		struct counter_read read = counter_read_at(&sample->reads, i);
		const struct event *event = events_find(&samples->recording->events, read.id);
		if (!event) {
			recording_note_damage(samples->recording, &timed->record, "reads a counter that no event has");
			continue;
		}
		union table_value *last = table_put(&samples->last_reads, read.id, tid);
		TRY_ALLOC(last, err);
		struct amendment amendment = { .event = event, .id = read.id, .period = read.value - last->number };
		last->number = read.value;
		if (amendment.period)
			TRY(add_parsed(samples, timed, *sample, amendment, deferred, err));
	}
	return SIFT_OK;
}

enum sift_status sequence_sample(struct serial_samples *samples, const struct timed_record *timed,
				 const struct words *deferred, struct sift_error *err)
{
	struct sample sample;
	if (!sample_parse(timed->event, &timed->record, &sample)) {
		recording_note_damage(samples->recording, &timed->record, "is too short for its fields");
		return SIFT_OK;
	}
	if (sample.reads.format & READ_ID)
		return add_reads(samples, timed, &sample, deferred, err);
	return add_parsed(samples, timed, sample, (struct amendment){ 0 }, deferred, err);
}

enum sift_status sequence_raw_sample(struct serial_samples *samples, const struct timed_record *timed,
				     struct sift_error *err)
{
	struct item *item;
	TRY(add_item(samples, timed, timed->stamp.pid, timed->stamp.tid, &item, err));
	item->show = show_record;
	/* All of its bytes become text. */
	samples->batches->open->weight += timed->record.size;
	return sequence_sample(samples, timed, NULL, err);
}
