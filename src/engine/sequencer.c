#include "engine/sequencer.h"

#include <inttypes.h>

#include "file/features.h"
#include "file/read/reader.h"

enum {
	ITEM_WEIGHT = 64,
	ITEMS_AHEAD = 16,
	RETIRED_PER_BATCH = 256,
};

/* The open batch is the last that can show a space replaced until now. */
static bool move_retired_spaces(struct sequencer *sequencer)
{
	struct machine *machine = sequencer->machine;
	for (; machine->retired.count; machine->retired.count--)
		if (!vec_append(&sequencer->ring.open->retired, vec_last(&machine->retired)))
			return false;
	return true;
}

static enum sift_status submit_batch(struct sequencer *sequencer, struct sift_error *err)
{
	TRY_ALLOC(move_retired_spaces(sequencer), err);

	TRY(ring_submit(&sequencer->ring, err));
	const struct session_options *options = sequencer->options;
	const struct reader *reader = sequencer->recording->reader;
	if (options->progress &&
	    !options->progress(options->progress_context, reader_bytes_done(reader), reader->total_size))
		return fail(err, SIFT_CANCELLED, "cancelled");
	return SIFT_OK;
}

enum sift_status sequencer_add_item(struct sequencer *sequencer, item_visitor *show, const struct record *record,
				    const struct live_thread *thread, size_t weight, struct item **added,
				    struct sift_error *err)
{
	if (UNLIKELY(sequencer->ring.open->weight >= sequencer->ring.weight_limit))
		TRY(submit_batch(sequencer, err));
	struct batch *batch = sequencer->ring.open;
	if (!batch->chunks.count || vec_last(&batch->chunks) != record->chunk) {
		TRY_ALLOC(vec_append(&batch->chunks, record->chunk), err);
		chunk_hold(record->chunk);
	}
	TRY_ALLOC(vec_reserve(&batch->items, batch->items.count + 1), err);
	*added = &batch->items.items[batch->items.count++];
	/* Another core read this memory last, and stores would queue up waiting for it. */
	__builtin_prefetch(*added + ITEMS_AHEAD, 1);
	__builtin_prefetch((char *)(*added + ITEMS_AHEAD) + sizeof **added / 2, 1);
	**added = (struct item){ .show = show,
				 .record = *record,
				 .task = thread ? thread->task : NULL,
				 .user_space = thread ? thread->process->space : NULL,
				 .kernel_space = sequencer->machine->kernel };
	batch->weight += ITEM_WEIGHT + weight;
	return SIFT_OK;
}

struct event_tally *sequencer_event_tally(struct sequencer *sequencer, const struct event *event)
{
	struct tally *tally = sequencer->tally;
	return vec_extend_to(&tally->events, (size_t)event->index + 1) ? &tally->events.items[event->index] : NULL;
}

static enum sift_status tally_losses(struct sequencer *sequencer, const struct timed_record *timed,
				     struct sift_error *err)
{
	struct cursor in = record_body(&timed->record);
	if (timed->record.type == RECORD_LOST) {
		cursor_skip(&in, sizeof(uint64_t));
		sequencer->tally->lost_records += cursor_u64(&in);
	} else if (timed->record.type == RECORD_LOST_SAMPLES) {
		struct event_tally *tally = sequencer_event_tally(sequencer, timed->event);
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
	if (!sequencer->consumer->record)
		return SIFT_OK;
	const struct live_thread *thread = NULL;
	if (timed->event && !subject) {
		thread = machine_thread(sequencer->machine, timed->stamp.pid, timed->stamp.tid);
		TRY_ALLOC(thread, err);
	}
	struct item *item;
	const struct record *record = &timed->record;
	TRY(sequencer_add_item(sequencer, show_record, record, thread, record->size + record->extra_size, &item, err));
	item->event = timed->event;
	if (subject)
		item->task = subject;
	return SIFT_OK;
}

static enum sift_status deliver_sideband(struct sequencer *sequencer, const struct timed_record *timed,
					 struct sift_error *err)
{
	const struct task *subject;
	enum sift_status status = machine_apply(sequencer->machine, &timed->record, timed->stamp.time, &subject, err);
	if (status == SIFT_CORRUPT) {
		recording_note_damage(sequencer->recording, &timed->record, "is too short, or its name has no end");
		return SIFT_OK;
	}
	TRY(status);
	TRY(tally_losses(sequencer, timed, err));
	if (timed->record.type == RECORD_CALLCHAIN_DEFERRED)
		TRY(resume_deferred(sequencer, timed, err));
	TRY(show_to_consumer(sequencer, timed, subject, err));
	return sequencer->machine->retired.count >= RETIRED_PER_BATCH ? submit_batch(sequencer, err) : SIFT_OK;
}

/* A kernel record's turn has come. */
static enum sift_status deliver(void *context, const struct timed_record *timed, struct sift_error *err)
{
	struct sequencer *sequencer = context;
	if (UNLIKELY(trace_yields_samples(sequencer->trace)))
		TRY(trace_reach(sequencer, timed, err));
	if (timed->record.type != RECORD_SAMPLE)
		return deliver_sideband(sequencer, timed, err);
	if (UNLIKELY(sequencer->consumer->raw_samples))
		return sequence_raw_sample(sequencer, timed, err);
	if (UNLIKELY(attr_has(&timed->event->attr, ATTR_DEFER_CALLCHAIN)) && !sequencer->options->keep_deferred_apart)
		return defer_sample(sequencer, timed, err);
	return sequence_sample(sequencer, timed, NULL, err);
}

static enum sift_status take_kernel_record(struct sequencer *sequencer, struct timed_record *timed,
					   struct sift_error *err)
{
	const struct events *events = &sequencer->recording->events;
	timed->event = events_owner(events, &timed->record);
	/* What the other records say about threads and maps holds, whichever event reported it. */
	if (UNLIKELY(!timed->event) && timed->record.type != RECORD_SAMPLE)
		timed->event = events->list.items[0];
	if (UNLIKELY(!timed->event)) {
		recording_note_damage(sequencer->recording, &timed->record, "has an id that no event has");
		return SIFT_OK;
	}
	timed->stamp = record_peek(timed->event, &timed->record);
	if (timed->stamp.time == 0 || timed->stamp.time == NO_TIME || sequencer->options->file_order ||
	    !attr_has(&timed->event->attr, ATTR_SAMPLE_ID_ALL))
		return deliver(sequencer, timed, err);
	return order_add(&sequencer->order, timed, err);
}

static enum sift_status finish_round(struct sequencer *sequencer, struct sift_error *err)
{
	struct order *order = &sequencer->order;
	if ((order->waiting.count || order->runs.count) && !trace_holds_records_back(sequencer->trace)) {
		uint64_t latest = order->latest;
		TRY(order_flush(order, sequencer->round_limit, deliver, sequencer, err));
		sequencer->round_limit = latest;
	}
	/* Someone may be watching the output of a live recording. */
	if (sequencer->consumer->output && reader_would_wait(sequencer->recording->reader)) {
		TRY(ring_drain(&sequencer->ring, err));
		TRY(out_flush(sequencer->consumer->output, err));
	}
	return SIFT_OK;
}

static void note_undecoded_trace(const struct sequencer *sequencer, const struct record *record)
{
	static const char *const kinds[] = {
		[AUX_INTEL_PT] = "Intel PT",  [AUX_INTEL_BTS] = "Intel BTS",	[AUX_CORESIGHT] = "CoreSight",

		[AUX_S390] = "s390 sampling", [AUX_HISI_PTT] = "HiSilicon PTT", [AUX_POWERPC_DTL] = "powerpc dispatch",
	};
	uint32_t kind = aux_info_kind(record);
	notes_add(
		sequencer->recording->notes, NOTE_WARNING,
		"%s: skipped the %s trace, which perfsift cannot decode; `perf inject --itrace` turns it into samples",
		sequencer->recording->path, NAME_AT(kinds, kind, "hardware"));
}

static enum sift_status take_tool_record(struct sequencer *sequencer, const struct timed_record *timed,
					 struct sift_error *err)
{
	struct recording *recording = sequencer->recording;
	const struct record *record = &timed->record;
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return SIFT_OK;
	if (is_header_record(record->type) && !record->adopted) {
		TRY(ring_drain(&sequencer->ring, err));
		/* Every file starts with these, and the kernel's symbols do not depend on events. */
		if (record->type != RECORD_EVENT_UPDATE)
			object_store_stop_reading_ahead(sequencer->machine->objects);
		TRY(header_record_adopt(recording, record, err));
	}
	TRY(trace_take_tool_record(sequencer, record, err));
	if (record->type == RECORD_AUXTRACE_INFO && aux_info_kind(record) != AUX_ARM_SPE)
		note_undecoded_trace(sequencer, record);
	if (!is_known_record(record->type) && recording->recorder == RECORDER_PERF)
		notes_count(recording->notes, NOTE_WARNING,
			    "%s: offset %#" PRIx64 ": skipped a record of type %" PRIu32
			    ", which is newer than this program",
			    recording_part_path(recording, record->part), record->offset, record->type);
	TRY(show_to_consumer(sequencer, timed, NULL, err));
	return record->type == RECORD_FINISHED_ROUND ? finish_round(sequencer, err) : SIFT_OK;
}

enum sift_status sequencer_run(struct sequencer *sequencer, struct sift_error *err)
{
	struct reader *reader = sequencer->recording->reader;
	sequencer->order = (struct order){ .chunks = &reader->chunks, .memory_limit = ORDER_MEMORY_LIMIT };
	for (;;) {
		struct timed_record timed = { .event = NULL };
		TRY(reader_next(reader, &timed.record, err));
		if (!timed.record.data)
			break;
		uint32_t type = timed.record.type;
		sequencer->tally->records++;
		if (is_known_record(type))
			sequencer->tally->by_type[type]++;
		TRY(is_kernel_record(type) ? take_kernel_record(sequencer, &timed, err)
					   : take_tool_record(sequencer, &timed, err));
	}
	TRY(order_flush(&sequencer->order, NO_TIME, deliver, sequencer, err));
	if (trace_yields_samples(sequencer->trace))
		TRY(trace_finish(sequencer, err));
	TRY(abandon_deferred(sequencer, err));
	return ring_drain(&sequencer->ring, err);
}

void sequencer_free(struct sequencer *sequencer)
{
	order_free(&sequencer->order);
	deferred_free(sequencer);
	table_free(&sequencer->last_reads);
}
