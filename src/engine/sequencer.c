#include "engine/sequencer.h"

#include <inttypes.h>

#include "file/features.h"
#include "file/read/header_records.h"

static enum sift_status tally_losses(struct sequencer *sequencer, const struct timed_record *timed,
				     struct sift_error *err)
{
	struct cursor in = record_body(&timed->record);
	if (timed->record.type == RECORD_LOST) {
		cursor_skip(&in, sizeof(uint64_t));
		sequencer->tally->lost_records += cursor_u64(&in);
	} else if (timed->record.type == RECORD_LOST_SAMPLES) {
		struct event_tally *tally = event_tally_of(sequencer->tally, timed->event);
		TRY_ALLOC(tally, err);
		uint64_t count = cursor_u64(&in);
		if (timed->record.misc & MISC_LOST_SAMPLES_BPF) {
			tally->dropped_samples += count;
		} else {
			tally->lost_samples += count;
			sequencer->tally->lost_samples += count;
		}
	}
	return SIFT_OK;
}

/* `subject` is the thread that the record names in its body, if it names one. */
static enum sift_status show_to_consumer(struct sequencer *sequencer, const struct timed_record *timed,
					 const struct task *subject, struct sift_error *err)
{
	if (!sequencer->batches->consumer->record)
		return SIFT_OK;
	const struct live_thread *thread = NULL;
	if (timed->event && !subject) {
		thread = machine_thread(sequencer->batches->machine, timed->stamp.pid, timed->stamp.tid);
		TRY_ALLOC(thread, err);
	}
	struct item *item;
	const struct record *record = &timed->record;
	TRY(batches_add_item(sequencer->batches, show_record, record, thread, record->size + record->extra_size, &item,
			     err));
	item->event = timed->event;
	if (subject)
		item->task = subject;
	return SIFT_OK;
}

static enum sift_status deliver_sideband(struct sequencer *sequencer, const struct timed_record *timed,
					 struct sift_error *err)
{
	const struct task *subject;
	enum sift_status status =
		machine_apply(sequencer->batches->machine, &timed->record, timed->stamp.time, &subject, err);
	if (status == SIFT_CORRUPT) {
		recording_note_damage(sequencer->recording, &timed->record, "is too short, or its name has no end");
		return SIFT_OK;
	}
	TRY(status);
	TRY(tally_losses(sequencer, timed, err));
	const struct consumer *consumer = sequencer->batches->consumer;
	if (consumer->follow)
		TRY(consumer->follow(consumer->follow_context, timed->event, &timed->record, &sequencer->batches->carry,
				     err));
	if (timed->record.type == RECORD_CALLCHAIN_DEFERRED)
		TRY(resume_deferred(&sequencer->deferred, timed, err));
	TRY(show_to_consumer(sequencer, timed, subject, err));
	return batches_submit_if_full(sequencer->batches, err);
}

/* A serial record's turn has come. */
static enum sift_status deliver(struct sequencer *sequencer, const struct block *block, struct stamp stamp,
				struct sift_error *err)
{
	struct timed_record timed;
	block_record(block, stamp, &timed.record);
	if (timed.record.type != RECORD_SAMPLE && is_known_record(timed.record.type))
		sequencer->tally->by_type[timed.record.type]++;
	if (UNLIKELY(stamp.orphan)) {
		recording_note_damage(sequencer->recording, &timed.record, "has an id that no event has");
		return SIFT_OK;
	}
	timed.event = sequencer->recording->events.list.items[stamp.event];
	timed.stamp = record_peek(timed.event, &timed.record);
	if (auxtrace_yields_samples(sequencer->aux))
		TRY(sequencer->aux->decoder ? aux_merge_reach(&sequencer->aux_merge, &timed, err)
					    : flow_merge_reach(&sequencer->flow_merge, &timed, err));
	bool taken = false;
	if (sequencer->wall_clock)
		TRY(wall_clock_take(sequencer->wall_clock, &timed, &taken, err));
	if (taken)
		return SIFT_OK;
	if (timed.record.type != RECORD_SAMPLE)
		return deliver_sideband(sequencer, &timed, err);
	if (sequencer->batches->consumer->raw_samples)
		return sequence_raw_sample(&sequencer->samples, &timed, err);
	if (sequencer->rules.joins_deferred && attr_has(&timed.event->attr, ATTR_DEFER_CALLCHAIN))
		return defer_sample(&sequencer->deferred, &timed, err);
	return sequence_sample(&sequencer->samples, &timed, NULL, err);
}

static enum sift_status deliver_slice(struct sequencer *sequencer, struct sift_error *err)
{
	struct batches *batches = sequencer->batches;
	piece_list *slice = &sequencer->slice;
	size_t records = 0, serial = 0;
	vec_each(piece, slice) {
		records += piece->end - piece->first;
		serial += serial_count(piece);
	}
	if (serial < records)
		TRY(batches_begin_slice(batches, slice, err));
	TRY_ALLOC(!serial || merge_pieces(slice->items, slice->count, true, &sequencer->serial_stamps,
					  &sequencer->scratch),
		  err);
	for (const struct stamp *stamp = sequencer->serial_stamps.items; serial--; stamp++) {
		TRY(deliver(sequencer, slice->items[stamp->tag].block, *stamp, err));
		TRY_ALLOC(batches_mark(batches), err);
	}
	batches_end_slice(batches);
	return batches_submit_if_full(batches, err);
}

static void release_slice(piece_list *slice)
{
	for (; slice->count; slice->count--)
		block_release(vec_last(slice).block);
}

/* Delivers all that waits, up to and including time `limit`. */
static enum sift_status flush(struct sequencer *sequencer, struct order *order, uint64_t limit, struct sift_error *err)
{
	for (;;) {
		TRY(order_next_slice(order, limit, sequencer->batches->weight_limit, &sequencer->slice, err));
		if (!sequencer->slice.count)
			return SIFT_OK;
		TRY(deliver_slice(sequencer, err));
		release_slice(&sequencer->slice);
	}
}

static enum sift_status take_block(struct sequencer *sequencer, struct block *block, struct sift_error *err)
{
	sequencer->tally->records += block->count;
	sequencer->tally->by_type[RECORD_SAMPLE] += block->samples;
	if (!block->untimed)
		return order_add(&sequencer->timed, block, err);
	TRY(order_add(&sequencer->untimed, block, err));
	return flush(sequencer, &sequencer->untimed, NO_TIME, err);
}

static enum sift_status finish_round(struct sequencer *sequencer, struct sift_error *err)
{
	struct order *order = &sequencer->timed;
	const struct consumer *consumer = sequencer->batches->consumer;
	if (order->waiting.count && !auxtrace_holds_records_back(sequencer->aux)) {
		uint64_t latest = order->latest;
		TRY(flush(sequencer, order, sequencer->round_limit, err));
		sequencer->round_limit = latest;
	}
	if (!consumer->pause || (!consumer->pauses_every_round &&
				 (scan_has_more(&sequencer->scan) || !reader_would_wait(sequencer->recording->reader))))
		return SIFT_OK;
	TRY(batches_drain(sequencer->batches, err));
	return consumer->pause(consumer->pause_context, err);
}

/* Workers read the events and the rules without a lock. */
static enum sift_status stop_all_work(struct sequencer *sequencer, struct sift_error *err)
{
	scan_forget_segments(&sequencer->scan);
	TRY(batches_drain(sequencer->batches, err));
	pool_wait(sequencer->batches->pool, NULL);
	return SIFT_OK;
}

static void adjust_to_trace(struct sequencer *sequencer)
{
	if (auxtrace_yields_samples(sequencer->aux) && !sequencer->rules.serial_samples)
		sequencer->rules.serial_samples = true;
	/* Samples may come later than the records around them, when their threads are gone. */
	sequencer->batches->machine->keep_exited |= auxtrace_is_open(sequencer->aux);
	sequencer->batches->holds = auxtrace_yields_samples(sequencer->aux) && sequencer->aux->flow.decoder;
}

static enum sift_status take_tool_record(struct sequencer *sequencer, const struct record *record,
					 struct sift_error *err)
{
	struct recording *recording = sequencer->recording;
	sequencer->tally->records++;
	if (is_known_record(record->type))
		sequencer->tally->by_type[record->type]++;
	if (is_compressed_record(record->type))
		return SIFT_OK;
	if (is_header_record(record->type) && !record->adopted) {
		TRY(stop_all_work(sequencer, err));
		/* Every file starts with these, and the kernel's symbols do not depend on events. */
		if (record->type != RECORD_EVENT_UPDATE)
			object_store_stop_reading_ahead(sequencer->batches->machine->objects);
		TRY(header_record_adopt(recording, record, err));
	}
	if (auxtrace_is_announced_by(sequencer->aux, record))
		TRY(stop_all_work(sequencer, err));
	TRY(auxtrace_take_tool_record(sequencer->aux, record, err));
	adjust_to_trace(sequencer);
	if (!is_known_record(record->type) && recording->recorder == RECORDER_PERF)
		notes_count(recording->notes, NOTE_WARNING,
			    "%s: offset %#" PRIx64 ": skipped a record of type %" PRIu32
			    ", which is newer than this program",
			    recording_part_path(recording, record->part), record->offset, record->type);
	TRY(show_to_consumer(sequencer, &(struct timed_record){ *record }, NULL, err));
	return record->type == RECORD_FINISHED_ROUND ? finish_round(sequencer, err) : SIFT_OK;
}

enum sift_status sequencer_run(struct sequencer *sequencer, struct sift_error *err)
{
	struct batches *batches = sequencer->batches;
	sequencer->scan = (struct scan){ sequencer->recording->reader, batches->pool, &sequencer->rules };
	sequencer->timed = (struct order){ batches->pool, &sequencer->rules, sequencer->memory_limit };
	sequencer->untimed = (struct order){ batches->pool, &sequencer->rules, SIZE_MAX };
	sequencer->samples =
		(struct serial_samples){ sequencer->recording, batches, sequencer->tally, sequencer->stitcher };
	sequencer->deferred.samples = &sequencer->samples;
	sequencer->aux_merge.aux = sequencer->flow_merge.aux = sequencer->aux;
	sequencer->aux_merge.batches = sequencer->flow_merge.batches = batches;
	adjust_to_trace(sequencer);
	for (;;) {
		struct arrival arrival;
		TRY(scan_next(&sequencer->scan, &arrival, err));
		if (!arrival.block && !arrival.record.data)
			break;
		TRY(arrival.block ? take_block(sequencer, arrival.block, err)
				  : take_tool_record(sequencer, &arrival.record, err));
	}
	TRY(flush(sequencer, &sequencer->timed, NO_TIME, err));
	if (auxtrace_yields_samples(sequencer->aux))
		TRY(sequencer->aux->decoder ? aux_merge_finish(&sequencer->aux_merge, err)
					    : flow_merge_finish(&sequencer->flow_merge, err));
	TRY(abandon_deferred(&sequencer->deferred, err));
	if (sequencer->wall_clock)
		TRY(wall_clock_finish(sequencer->wall_clock, err));
	return batches_drain(batches, err);
}

void sequencer_free(struct sequencer *sequencer)
{
	release_slice(&sequencer->slice);
	vec_free(&sequencer->slice);
	vec_free(&sequencer->serial_stamps);
	vec_free(&sequencer->scratch);
	scan_free(&sequencer->scan);
	order_free(&sequencer->timed);
	order_free(&sequencer->untimed);
	deferred_free(&sequencer->deferred);
	table_free(&sequencer->samples.last_reads);
	aux_merge_free(&sequencer->aux_merge);
	flow_merge_free(&sequencer->flow_merge);
}
