#include "engine/auxtrace.h"

#include <inttypes.h>

#include "auxtrace/etm/source.h"
#include "auxtrace/pt/source.h"
#include "auxtrace/spe/source.h"
#include "base/io.h"
#include "file/features.h"
#include "file/read/lookahead.h"
#include "file/read/reader.h"

static const struct aux_decoder *decoder_for(const struct record *info)
{
	static const struct aux_decoder *const decoders[] = { &spe_source };
	for (size_t i = 0; i < COUNT_OF(decoders); i++)
		if (decoders[i]->kind == aux_info_kind(info))
			return decoders[i];
	return NULL;
}

static const struct flow_decoder *flow_decoder_for(const struct record *info)
{
	static const struct flow_decoder *const decoders[] = { &pt_source, &etm_source };
	for (size_t i = 0; i < COUNT_OF(decoders); i++)
		if (decoders[i]->kind == aux_info_kind(info))
			return decoders[i];
	return NULL;
}

static bool can_decode(const struct record *info)
{
	return decoder_for(info) || flow_decoder_for(info);
}

bool auxtrace_is_announced_by(const struct auxtrace *aux, const struct record *record)
{
	return record->type == RECORD_AUXTRACE_INFO && !auxtrace_is_open(aux) && can_decode(record);
}

static enum sift_status open_flow(struct auxtrace *aux, const struct record *info, struct sift_error *err)
{
	struct flow_trace *flow = &aux->flow;
	flow->decoder = flow_decoder_for(info);
	flow->settings.format.clock = aux->clock;
	TRY(flow->decoder->open(aux->recording, info, aux->itrace, &flow->settings.format, &flow->trace, err));
	return flow_settings_init(&flow->settings, aux->itrace, &aux->recording->events, err);
}

/* Workers read the clock, so it does not change once there is a trace. */
static enum sift_status take_description(struct auxtrace *aux, const struct record *record, struct sift_error *err)
{
	if (record->type == RECORD_TIME_CONV && !auxtrace_is_open(aux))
		counter_clock_parse(record, &aux->clock);
	if (!auxtrace_is_announced_by(aux, record))
		return SIFT_OK;
	aux->decoder = decoder_for(record);
	if (!aux->decoder)
		return open_flow(aux, record, err);
	aux->records_have_time = events_sample_types(&aux->recording->events) & SAMPLE_TIME;
	aux->timed = aux->records_have_time && aux->clock.multiplier;
	return aux->decoder->open(aux->recording, record, aux->itrace, aux->timed, &aux->trace, err);
}

struct running *auxtrace_running_on(struct auxtrace *aux, int32_t cpu)
{
	union table_value *value = table_put(&aux->running_by_cpu, (uint32_t)cpu, 0);
	if (value && !value->pointer)
		value->pointer = arena_copy(&aux->arena, &(struct running){ -1, -1 }, sizeof(struct running));
	return value ? value->pointer : NULL;
}

/* A CPU-wide record names the next thread as the last one leaves. A plain one is only ever about its own thread. */
bool find_next_thread(const struct record *record, const struct sample *trailer, struct running *next)
{
	enum { MAX_TRACED_CPUS = 65536 };
	bool leaving = record->misc & MISC_SWITCH_OUT;
	struct cursor in = record_body(record);
	*next = (struct running){ trailer->pid, trailer->tid };
	if (record->type == RECORD_ITRACE_START || (record->type == RECORD_SWITCH_CPU_WIDE && leaving)) {
		next->pid = cursor_s32(&in);
		next->tid = cursor_s32(&in);
	} else if (record->type != RECORD_SWITCH || leaving) {
		return false;
	}
	return (uint32_t)trailer->cpu < MAX_TRACED_CPUS;
}

/* The place of the first queue whose index is not below this one. */
static size_t queue_place(const struct auxtrace *aux, uint32_t index)
{
	size_t low = 0, high = aux->queues.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (aux->queues.items[middle]->aux.index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool insert_queue(struct auxtrace *aux, size_t place, const struct aux_piece *piece)
{
	struct trace_queue *queue = arena_new(&aux->arena, struct trace_queue);
	void *stream = arena_zeroed(&aux->arena, 1, aux->decoder->stream_size);
	if (!queue || !stream || !vec_reserve(&aux->queues, aux->queues.count + 1))
		return false;
	struct trace_queue **slot = aux->queues.items + place;
	memmove(slot + 1, slot, (aux->queues.count++ - place) * sizeof *slot);
	*slot = queue;

	aux->decoder->start_stream(aux->trace, stream, piece->cpu);
	queue->aux = (struct aux_queue){
		.decoder = aux->decoder, aux->trace, stream, (uint32_t)piece->index, piece->cpu, piece->tid
	};
	queue->own = (struct running){ -1, -1 };
	queue->running = piece->cpu < 0 ? &queue->own : auxtrace_running_on(aux, piece->cpu);
	return queue->running;
}

static enum sift_status plan_buffer(struct auxtrace *aux, const struct aux_piece *piece, struct aux_buffer buffer,
				    struct sift_error *err)
{
	flow_plan *plan = &aux->plan;
	size_t place = plan->count;
	while (place && (uint32_t)plan->items[place - 1].extents.items->piece.index >= (uint32_t)piece->index)
		place--;
	struct flow_extent extent = { buffer.fd, buffer.position, buffer.size, *piece, .continues = true };
	aux->flow.watched = aux->flow.watched ?: buffer.watched;
	if (place < plan->count && plan->items[place].extents.items->piece.index == piece->index) {
		TRY_ALLOC(vec_append(&plan->items[place].extents, extent), err);
		return SIFT_OK;
	}
	if (plan->count == MAX_TRACE_QUEUES)
		return fail(err, SIFT_UNSUPPORTED, "the trace has more than %d CPUs or threads, which is the limit",
			    MAX_TRACE_QUEUES);
	struct flow_stream_plan stream = { piece->cpu, piece->tid };
	extent.continues = false;
	TRY_ALLOC(vec_reserve(plan, plan->count + 1) && vec_append(&stream.extents, extent), err);
	memmove(plan->items + place + 1, plan->items + place, (plan->count++ - place) * sizeof stream);
	plan->items[place] = stream;
	return SIFT_OK;
}

/* `buffer` says where the record's data can be read. */
static enum sift_status add_buffer(struct auxtrace *aux, const struct record *record, struct aux_buffer buffer,
				   struct sift_error *err)
{
	struct aux_piece piece;
	if (!parse_aux_piece(record, &piece)) {
		recording_note_damage(aux->recording, record, "is too short");
		return SIFT_OK;
	}
	buffer.size = record->extra_size;
	if (aux->flow.decoder)
		return plan_buffer(aux, &piece, buffer, err);
	size_t place = queue_place(aux, (uint32_t)piece.index);
	if (place == aux->queues.count || aux->queues.items[place]->aux.index != (uint32_t)piece.index) {
		if (aux->queues.count == MAX_TRACE_QUEUES) {
			recording_note_damage(aux->recording, record, "goes past the limit of 16384 CPUs or threads");
			return SIFT_OK;
		}
		TRY_ALLOC(insert_queue(aux, place, &piece), err);
	}
	buffer.offset = record->offset + record->size;
	TRY_ALLOC(aux_queue_add_buffer(&aux->queues.items[place]->aux, aux->pool, buffer), err);
	aux->new_buffers = true;
	return SIFT_OK;
}

static enum sift_status look_ahead(struct auxtrace *aux, struct lookahead *ahead, struct sift_error *err)
{
	/* Recorders announce a trace before their first kernel record. */
	bool expected = has_feature(aux->recording, FEATURE_AUXTRACE);
	struct record record;
	while (lookahead_next(ahead, &record)) {
		TRY(take_description(aux, &record, err));
		bool too_late = record.type == RECORD_AUXTRACE || (is_kernel_record(record.type) && !expected);
		if (auxtrace_is_open(aux) ? !auxtrace_yields_samples(aux) : too_late)
			return SIFT_OK;
		if (record.type != RECORD_AUXTRACE)
			continue;
		union table_value *found = table_put(&aux->buffers_found, record.offset, record.part);
		TRY_ALLOC(found, err);
		found->number = true;
		TRY(add_buffer(
			aux, &record,
			(struct aux_buffer){ ahead->fd, ahead->watched, .position = record.offset + record.size },
			err));
	}
	aux->all_found = ahead->fd >= 0 && ahead->offset >= ahead->end && aux->queues.count;
	return SIFT_OK;
}

enum sift_status auxtrace_open(struct auxtrace *aux, struct recording *recording, const struct itrace *itrace,
			       struct sift_error *err)
{
	aux->recording = recording;
	aux->itrace = itrace;
	vec_each(record, &recording->reader->read_ahead)
		TRY(take_description(aux, record, err));

	AUTO_FREE struct lookahead *ahead = malloc(sizeof *ahead);
	TRY_ALLOC(ahead, err);
	lookahead_start(ahead, recording);
	return look_ahead(aux, ahead, err);
}

/* A buffer may have to wait until the recording ends, and a pipe cannot be read again. */
static enum sift_status spool_buffer(struct auxtrace *aux, const struct record *record, struct sift_error *err)
{
	if (aux->spool_fd <= 0)
		aux->spool_fd = open_scratch_file();
	struct span data = record_extra(record);
	if (aux->spool_fd < 0 || !write_fully(aux->spool_fd, data.data, data.size))
		return fail_scratch(err, "for the trace");
	aux->spool_size += data.size;
	return add_buffer(
		aux, record,
		(struct aux_buffer){ aux->spool_fd, .spooled = true, .position = aux->spool_size - data.size }, err);
}

static void note_undecoded_trace(const struct recording *recording, const struct record *record)
{
	static const char *const kinds[] = {
		[AUX_INTEL_BTS] = "Intel BTS",
		[AUX_S390] = "s390 sampling",
		[AUX_HISI_PTT] = "HiSilicon PTT",
		[AUX_POWERPC_DTL] = "powerpc dispatch",
	};
	uint32_t kind = aux_info_kind(record);
	notes_add(
		recording->notes, NOTE_WARNING,
		"%s: skipped the %s trace, which perfsift cannot decode; `perf inject --itrace` turns it into samples",
		recording->path, NAME_AT(kinds, kind, "hardware"));
}

enum sift_status auxtrace_take_tool_record(struct auxtrace *aux, const struct record *record, struct sift_error *err)
{
	TRY(take_description(aux, record, err));
	if (record->type == RECORD_AUXTRACE_INFO && !can_decode(record))
		note_undecoded_trace(aux->recording, record);
	if (record->type != RECORD_AUXTRACE || !auxtrace_yields_samples(aux) ||
	    table_get(&aux->buffers_found, record->offset, record->part).number)
		return SIFT_OK;
	return spool_buffer(aux, record, err);
}

static void note_aux_flag(const struct auxtrace *aux, uint64_t count, const char *what, const char *remedy)
{
	if (count)
		notes_add(aux->recording->notes, NOTE_WARNING,
			  "%s: %s %s in %" PRIu64 " of %" PRIu64 " trace buffers; %s", aux->recording->path,
			  aux->decoder->name, what, count, aux->aux_records, remedy);
}

enum sift_status auxtrace_add_notes(const struct auxtrace *aux, struct sift_error *err)
{
	const struct recording *recording = aux->recording;
	AUTO_VEC VEC(void *) streams = { 0 };
	bool per_cpu = false;
	vec_each(queue, &aux->queues) {
		TRY_ALLOC(vec_append(&streams, (*queue)->aux.stream), err);
		per_cpu |= (*queue)->aux.cpu >= 0;
	}
	aux->decoder->add_notes(streams.items, streams.count, recording);
	if (per_cpu && !aux->saw_context && !aux->saw_switch)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: neither context packets nor switch records say which thread an %s sample is from; "
			  "record with --switch-events",
			  recording->path, aux->decoder->name);
	if (aux->records_have_time && !aux->timed)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: no usable TIME_CONV record precedes the %s trace, so its samples have no time and are "
			  "looked up in the last maps",
			  recording->path, aux->decoder->name);
	note_aux_flag(aux, aux->truncated, "data was lost", "record with a larger -m ,SIZE or a longer period");
	note_aux_flag(aux, aux->gapped, "data has gaps", "a KVM guest may have been running");
	note_aux_flag(aux, aux->collided, "samples collided", "record with a longer period");
	return SIFT_OK;
}

void auxtrace_free(struct auxtrace *aux)
{
	vec_each(queue, &aux->queues)
		aux_queue_free(&(*queue)->aux);
	if (aux->spool_fd > 0)
		close(aux->spool_fd);
	vec_free(&aux->queues);
	vec_each(stream, &aux->plan)
		vec_free(&stream->extents);
	vec_free(&aux->plan);
	if (aux->flow.trace && aux->flow.decoder->close)
		aux->flow.decoder->close(aux->flow.trace);

	table_free(&aux->buffers_found);
	table_free(&aux->running_by_cpu);
	if (aux->trace)
		aux->decoder->close(aux->trace);
	arena_free(&aux->arena);
}
