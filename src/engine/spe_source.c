#include "engine/spe_source.h"

#include <inttypes.h>

#include "base/io.h"
#include "engine/sequencer.h"
#include "file/features.h"
#include "file/read/lookahead.h"
#include "file/read/reader.h"

static const struct event *source_event(const struct events *events, uint32_t pmu_type)
{
	vec_each(event, &events->list)
		if ((*event)->attr.type == pmu_type)
			return *event;
	return events->list.items[0];
}

static bool announces_spe(const struct trace *trace, const struct record *record)
{
	return record->type == RECORD_AUXTRACE_INFO && !trace->present && aux_info_kind(record) == AUX_ARM_SPE;
}

static enum sift_status take_info(struct trace *trace, const struct record *record, struct sift_error *err)
{
	struct recording *recording = trace->recording;
	struct spe_info info = { 0 };
	if (spe_info_parse(record, &info))
		TRY_ALLOC(spe_models_read(&trace->models, &info, recording), err);
	else
		recording_note_damage(recording, record, "has too few words, so the CPU models are unknown");
	trace->present = true;
	trace->records_have_time = events_sample_types(&recording->events) & SAMPLE_TIME;
	trace->timed = trace->records_have_time && trace->clock.multiplier;
	return spe_synthesis_init(&trace->synthesis, trace->itrace, source_event(&recording->events, info.pmu_type),
				  trace->timed, &recording->events, err);
}

/* Workers read the clock, so it does not change once there is a trace. */
static enum sift_status take_description(struct trace *trace, const struct record *record, struct sift_error *err)
{
	if (record->type == RECORD_TIME_CONV && !trace->present)
		counter_clock_parse(record, &trace->clock);
	return announces_spe(trace, record) ? take_info(trace, record, err) : SIFT_OK;
}

struct running *trace_running_on(struct trace *trace, int32_t cpu)
{
	union table_value *value = table_put(&trace->running_by_cpu, (uint32_t)cpu, 0);
	if (value && !value->pointer)
		value->pointer = arena_copy(&trace->arena, &(struct running){ -1, -1 }, sizeof(struct running));
	return value ? value->pointer : NULL;
}

/* The place of the first queue whose index is not below this one. */
static size_t queue_place(const struct trace *trace, uint32_t index)
{
	size_t low = 0, high = trace->queues.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (trace->queues.items[middle]->spe.index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool insert_queue(struct trace *trace, size_t place, const struct aux_piece *piece)
{
	struct trace_queue *queue = arena_new(&trace->arena, struct trace_queue);
	if (!queue || !vec_reserve(&trace->queues, trace->queues.count + 1))
		return false;
	struct trace_queue **slot = trace->queues.items + place;
	memmove(slot + 1, slot, (trace->queues.count++ - place) * sizeof *slot);
	*slot = queue;

	spe_queue_init(&queue->spe, (uint32_t)piece->index, piece->cpu, piece->tid);
	queue->model = spe_model_of(&trace->models, piece->cpu);
	queue->own = (struct running){ -1, -1 };
	queue->running = piece->cpu < 0 ? &queue->own : trace_running_on(trace, piece->cpu);
	return queue->running;
}

/* `buffer` says where the record's data can be read. */
static enum sift_status add_buffer(struct trace *trace, const struct record *record, struct spe_buffer buffer,
				   struct sift_error *err)
{
	struct aux_piece piece;
	if (!parse_aux_piece(record, &piece)) {
		recording_note_damage(trace->recording, record, "is too short");
		return SIFT_OK;
	}
	size_t place = queue_place(trace, (uint32_t)piece.index);
	if (place == trace->queues.count || trace->queues.items[place]->spe.index != (uint32_t)piece.index) {
		if (trace->queues.count == MAX_TRACE_QUEUES) {
			recording_note_damage(trace->recording, record, "goes past the limit of 16384 CPUs or threads");
			return SIFT_OK;
		}
		TRY_ALLOC(insert_queue(trace, place, &piece), err);
	}
	buffer.size = record->extra_size;
	buffer.offset = record->offset + record->size;
	TRY_ALLOC(vec_append(&trace->queues.items[place]->spe.buffers, buffer), err);
	trace->new_buffers = true;
	return SIFT_OK;
}

static enum sift_status look_ahead(struct trace *trace, struct lookahead *ahead, struct sift_error *err)
{
	/* Recorders announce a trace before their first kernel record. */
	bool expected = has_feature(trace->recording, FEATURE_AUXTRACE);
	struct record record;
	while (lookahead_next(ahead, &record)) {
		TRY(take_description(trace, &record, err));
		bool too_late = record.type == RECORD_AUXTRACE || (is_kernel_record(record.type) && !expected);
		if (trace->present ? !trace_yields_samples(trace) : too_late)
			return SIFT_OK;
		if (record.type != RECORD_AUXTRACE)
			continue;
		union table_value *found = table_put(&trace->buffers_found, record.offset, record.part);
		TRY_ALLOC(found, err);
		found->number = true;
		TRY(add_buffer(
			trace, &record,
			(struct spe_buffer){ ahead->fd, ahead->watched, .position = record.offset + record.size },
			err));
	}
	trace->all_found = ahead->fd >= 0 && ahead->offset >= ahead->end && trace->queues.count;
	return SIFT_OK;
}

enum sift_status trace_open(struct trace *trace, struct recording *recording, const struct itrace *itrace,
			    struct sift_error *err)
{
	trace->recording = recording;
	trace->itrace = itrace;
	vec_each(record, &recording->reader->read_ahead)
		TRY(take_description(trace, record, err));

	AUTO_FREE struct lookahead *ahead = malloc(sizeof *ahead);
	TRY_ALLOC(ahead, err);
	lookahead_start(ahead, recording);
	return look_ahead(trace, ahead, err);
}

/* A buffer may have to wait until the recording ends, and a pipe cannot be read again. */
static enum sift_status spool_buffer(struct trace *trace, const struct record *record, struct sift_error *err)
{
	if (trace->spool_fd <= 0)
		trace->spool_fd = open_scratch_file();
	struct span data = record_extra(record);
	if (trace->spool_fd < 0 || !write_fully(trace->spool_fd, data.data, data.size))
		return fail_scratch(err, "for the trace");
	trace->spool_size += data.size;
	return add_buffer(
		trace, record,
		(struct spe_buffer){ trace->spool_fd, .spooled = true, .position = trace->spool_size - data.size },
		err);
}

enum sift_status trace_take_tool_record(struct sequencer *sequencer, const struct record *record,
					struct sift_error *err)
{
	struct trace *trace = sequencer->trace;
	if (announces_spe(trace, record))
		TRY(ring_drain(&sequencer->ring, err));
	TRY(take_description(trace, record, err));
	/* Samples may come later than the records around them, when their threads are gone. */
	sequencer->machine->keep_exited |= trace->present;
	if (record->type != RECORD_AUXTRACE || !trace_yields_samples(trace) ||
	    table_get(&trace->buffers_found, record->offset, record->part).number)
		return SIFT_OK;
	return spool_buffer(trace, record, err);
}

static void note_queues(const struct trace *trace)
{
	struct spe_damage damage = { .first_offset = UINT64_MAX };
	uint32_t unknown_addresses = 0;
	bool per_cpu = false;
	vec_each(queue, &trace->queues) {
		const struct spe_decoder *decoder = &(*queue)->spe.decoder;
		damage.places += decoder->damage.places;
		damage.bytes += decoder->damage.bytes;
		if (decoder->damage.places)
			damage.first_offset = MIN(damage.first_offset, decoder->damage.first_offset);
		unknown_addresses |= decoder->unknown_addresses;
		per_cpu |= (*queue)->spe.cpu >= 0;
	}
	struct notes *notes = trace->recording->notes;
	const char *path = trace->recording->path;
	if (damage.places)
		notes_add(notes, NOTE_DAMAGE,
			  "%s: offset %#" PRIx64 ": the SPE trace has bad packets or broken records in %" PRIu64
			  " place%s; the records there are left out (%" PRIu64 " bytes skipped)",
			  path, damage.first_offset, damage.places, damage.places > 1 ? "s" : "", damage.bytes);
	if (unknown_addresses)
		notes_add(
			notes, NOTE_WARNING,
			"%s: the SPE trace has address packets of an unknown kind, such as %d; `report -D` shows them",
			path, __builtin_ctz(unknown_addresses));
	if (per_cpu && !trace->saw_context && !trace->saw_switch)
		notes_add(notes, NOTE_WARNING,
			  "%s: neither context packets nor switch records say which thread an SPE sample is from; "
			  "record with --switch-events",
			  path);
}

static void note_aux_flag(const struct trace *trace, uint64_t count, const char *what, const char *remedy)
{
	if (count)
		notes_add(trace->recording->notes, NOTE_WARNING,
			  "%s: %s in %" PRIu64 " of %" PRIu64 " trace buffers; %s", trace->recording->path, what, count,
			  trace->aux_records, remedy);
}

void trace_add_notes(const struct trace *trace)
{
	note_queues(trace);
	if (trace->records_have_time && !trace->timed)
		notes_add(trace->recording->notes, NOTE_WARNING,
			  "%s: no usable TIME_CONV record precedes the SPE trace, so its samples have no time and are "
			  "looked up in the last maps",
			  trace->recording->path);
	note_aux_flag(trace, trace->truncated, "SPE data was lost", "record with a larger -m ,SIZE or a longer period");
	note_aux_flag(trace, trace->gapped, "SPE data has gaps", "a KVM guest may have been running");
	note_aux_flag(trace, trace->collided, "SPE samples collided", "record with a longer period");
}

void trace_free(struct trace *trace)
{
	vec_each(queue, &trace->queues)
		spe_queue_free(&(*queue)->spe);
	if (trace->spool_fd > 0)
		close(trace->spool_fd);
	vec_free(&trace->queues);
	vec_free(&trace->heap.queues);
	table_free(&trace->buffers_found);
	table_free(&trace->running_by_cpu);
	spe_models_free(&trace->models);
	arena_free(&trace->arena);
}
