#include "auxtrace/spe/source.h"

#include <inttypes.h>

#include "auxtrace/spe/synthesis.h"
#include "auxtrace/synthetic.h"

struct spe_trace {
	struct spe_models models;
	struct spe_synthesis synthesis;
};

struct spe_stream {
	struct spe_decoder decoder;
	struct spe_model model;
};

struct spe_payload {
	struct spe_record record;
	struct spe_model model;
};

_Static_assert(sizeof(struct spe_variants) <= AUX_SCRATCH_WORDS * sizeof(uint64_t), "the variants fit the scratch");

const struct spe_models *spe_models_of(const void *trace)
{
	return &((const struct spe_trace *)trace)->models;
}

static enum sift_status open_trace(struct recording *recording, const struct record *record,
				   const struct itrace *itrace, bool timed, void **opened, struct sift_error *err)
{
	struct spe_trace *trace = *opened = arena_new(&recording->arena, struct spe_trace);
	struct spe_info info = { 0 };
	TRY_ALLOC(trace, err);
	if (itrace->unit > PERIOD_INSTRUCTIONS)
		return fail(err, SIFT_INVALID,
			    "--itrace: Arm SPE takes a period only in the unit i, as in --itrace=i1i");
	if (spe_info_parse(record, &info))
		TRY_ALLOC(spe_models_read(&trace->models, &info, recording), err);
	else
		recording_note_damage(recording, record, "has too few words, so the CPU models are unknown");
	return spe_synthesis_init(&trace->synthesis, itrace, event_of_pmu(&recording->events, info.pmu_type), timed,
				  &recording->events, err);
}

static void close_trace(void *trace)
{
	spe_models_free(&((struct spe_trace *)trace)->models);
}

static void start_stream(const void *trace, void *state, int32_t cpu)
{
	struct spe_stream *stream = state;
	spe_decoder_init(&stream->decoder);
	stream->model = spe_model_of(spe_models_of(trace), cpu);
}

/* Where the CPU does not say whether a branch calls or returns, the binary does. */
static inline bool lacks_linkage(const struct spe_record *record)
{
	return (record->op_class == SPE_BRANCH) & !(record->operation & SPE_BRANCH_CONDITIONAL) &
	       (spe_linkage_of(record->operation) == LINKAGE_UNKNOWN);
}

static size_t decode(const void *opened, void *state, struct aux_input *input, struct aux_record *records,
		     void *payloads, size_t room)
{
	const struct spe_trace *trace = opened;
	struct spe_stream *stream = state;
	size_t count = 0;
	if (input->first)
		spe_decoder_start_buffer(&stream->decoder);
	input->first = false;
	for (struct spe_payload *payload = payloads;
	     count < room && spe_decode(&stream->decoder, input, &payload->record); payload++) {
		const struct spe_record *record = &payload->record;
		payload->model = stream->model;
		records[count++] =
			(struct aux_record){ record->timestamp, (int32_t)record->context,
					     (uint16_t)spe_events_of(&trace->synthesis, record),
					     spe_record_has(record, SPE_FIELD_CONTEXT), lacks_linkage(record) };
	}
	return count;
}

static uint64_t code_address(const void *payload)
{
	return spe_code_address(((const struct spe_payload *)payload)->record.addresses[SPE_PC]);
}

static void fill_sample(const void *trace, const void *decoded, uint32_t instruction, struct sample *sample,
			uint64_t *scratch)
{
	const struct spe_payload *payload = decoded;
	struct spe_record linked;
	if (UNLIKELY(instruction)) {
		linked = payload->record;
		linked.operation |= (uint8_t)(spe_linkage_of_instruction(instruction) << SPE_LINKAGE_SHIFT);
	}
	spe_fill_sample(&((const struct spe_trace *)trace)->synthesis, instruction ? &linked : &payload->record,
			payload->model, sample, (struct spe_variants *)scratch);
}

static const struct event *select_event(const void *trace, const uint64_t *scratch, uint32_t event,
					struct sample *sample)
{
	const struct spe_synthesis *synthesis = &((const struct spe_trace *)trace)->synthesis;
	spe_select_event((const struct spe_variants *)scratch, (enum spe_event)event, sample);
	sample->id = sample->stream_id = synthesis->ids[event];
	return synthesis->events[event];
}

static void add_notes(void *const *streams, size_t count, const struct recording *recording)
{
	struct spe_damage damage = { .first_offset = UINT64_MAX };
	uint32_t unknown_addresses = 0;
	for (size_t i = 0; i < count; i++) {
		const struct spe_decoder *decoder = &((const struct spe_stream *)streams[i])->decoder;
		damage.places += decoder->damage.places;
		damage.bytes += decoder->damage.bytes;
		if (decoder->damage.places)
			damage.first_offset = MIN(damage.first_offset, decoder->damage.first_offset);
		unknown_addresses |= decoder->unknown_addresses;
	}
	if (damage.places)
		notes_add(recording->notes, NOTE_DAMAGE,
			  "%s: offset %#" PRIx64 ": the SPE trace has bad packets or broken records in %" PRIu64
			  " place%s; the records there are left out (%" PRIu64 " bytes skipped)",
			  recording->path, damage.first_offset, damage.places, damage.places > 1 ? "s" : "",
			  damage.bytes);
	if (unknown_addresses)
		notes_add(
			recording->notes, NOTE_WARNING,
			"%s: the SPE trace has address packets of an unknown kind, such as %d; `report -D` shows them",
			recording->path, __builtin_ctz(unknown_addresses));
}

const struct aux_decoder spe_source = {
	.kind = AUX_ARM_SPE,
	.name = "SPE",
	.stream_size = sizeof(struct spe_stream),
	.payload_size = sizeof(struct spe_payload),
	.other_address_events = SPE_CONTROL_EVENTS,
	.open = open_trace,
	.close = close_trace,
	.start_stream = start_stream,
	.decode = decode,
	.code_address = code_address,
	.fill_sample = fill_sample,
	.select_event = select_event,
	.add_notes = add_notes,
};
