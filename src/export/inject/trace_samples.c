/* Writes the samples that the engine makes of a hardware trace as ordinary ones, in place of the trace. */
#include "engine/rewrite.h"
#include "export/inject/stage.h"

/* For an event that has no id. The kernel's count up from 1. */
#define MADE_UP_IDS BIT(61)

struct trace_writer {
	const struct stage *stage;
	bool without_time; /* the trace's samples have none, and come after all other records */
};

/* The new events have other fields than the recorded ones, so each record must say its event in the same place. */
static void put_identified(struct packer *packer, const struct visit *visit, const struct writer_event *event)
{
	const struct record *record = visit->record;
	const struct attr *attr = &visit->event->attr;
	bool is_sample = record->type == RECORD_SAMPLE;
	if (attr->sample_type & SAMPLE_IDENTIFIER || (!is_sample && !attr_has(attr, ATTR_SAMPLE_ID_ALL))) {
		pack_bytes(packer, record_bytes(record));
		return;
	}
	uint64_t id = attr->sample_type & SAMPLE_ID ? visit->sample.id : words_at(event->ids, 0);
	size_t start = pack_record_begin(packer, record->type, record->misc);
	if (is_sample)
		pack_u64(packer, id);
	pack_bytes(packer, (struct span){ record->data + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE });
	if (!is_sample)
		pack_u64(packer, id);
	pack_record_end(packer, start);
}

static enum sift_status write_sample(void *state, const struct visit *visit, struct out *bytes, struct sift_error *err)
{
	const struct stage *stage = ((const struct trace_writer *)state)->stage;
	const struct writer_event *event = &stage->events[visit->event->index];
	struct packer packer = { *bytes, stage->recording->big_endian };
	(void)err;
	if (visit->filtered)
		return SIFT_OK;
	if (visit->event->synthetic) {
		struct sample sample = visit->sample;
		sample.id = sample.stream_id = words_at(event->ids, 0);
		pack_sample(&packer, &event->attr, &sample);
	} else if (!stage->options->strips) {
		put_identified(&packer, visit, event);
	}
	*bytes = packer.out;
	return SIFT_OK;
}

static bool is_kept(const struct trace_writer *writer, const struct record *record)
{
	switch (record->type) {
	case RECORD_AUXTRACE_INFO:
	case RECORD_AUXTRACE:
	case RECORD_AUX:
	case RECORD_ITRACE_START:
	case RECORD_AUX_OUTPUT_HW_ID:
	case RECORD_FINISHED_ROUND:
		return false;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
	case RECORD_CALLCHAIN_DEFERRED:
		return !writer->stage->options->strips;
	case RECORD_EXIT:
		return !writer->without_time;
	case RECORD_AUXTRACE_ERROR:
		/* The engine makes them in this host's byte order. */
		return record->big_endian == writer->stage->recording->big_endian;
	default:
		return is_known_record(record->type) && stage_passes_on(writer->stage, record);
	}
}

static enum sift_status write_record(void *state, const struct visit *visit, struct out *bytes, struct sift_error *err)
{
	const struct trace_writer *writer = state;
	const struct stage *stage = writer->stage;
	struct packer packer = { *bytes, stage->recording->big_endian };
	if (visit->record->type == RECORD_ATTR && !visit->record->adopted)
		return fail(err, SIFT_UNSUPPORTED, "%s brings a further event after its first records",
			    stage->recording->path);
	if (!is_kept(writer, visit->record))
		return SIFT_OK;
	if (visit->event && is_kernel_record(visit->record->type))
		put_identified(&packer, visit, &stage->events[visit->event->index]);
	else
		pack_bytes(&packer, record_bytes(visit->record));
	*bytes = packer.out;
	return SIFT_OK;
}

static enum sift_status identify_events(struct stage *stage, struct sift_error *err)
{
	TRY(stage_list_events(stage, err));
	for (uint32_t i = 0; i < stage->event_count; i++) {
		struct writer_event *event = &stage->events[i];
		event->attr.sample_type |= SAMPLE_IDENTIFIER;
		/* Tells a reader that no frame pointers were followed, so that the chains need no repair. */
		if (stage->recording->events.list.items[i]->synthetic && event->attr.sample_type & SAMPLE_CALLCHAIN)
			event->attr.flags |= BIT(ATTR_EXCLUDE_CALLCHAIN_USER);
		if (event->ids.count)
			continue;
		const uint64_t *id = arena_copy(&stage->recording->arena, &(uint64_t){ MADE_UP_IDS + i }, sizeof *id);
		TRY_ALLOC(id, err);
		event->ids = host_words(id, 1);
	}
	return SIFT_OK;
}

/* Gives the union of the fields of the trace's events. */
static enum sift_status check_events(const struct stage *stage, uint64_t *fields, struct sift_error *err)
{
	const struct recording *recording = stage->recording;
	const struct itrace *itrace = &stage->options->session.itrace;
	vec_each(event, &recording->events.list)
		*fields |= (*event)->synthetic ? (*event)->attr.sample_type : 0;
	if (!*fields)
		return fail(err, SIFT_UNSUPPORTED, "%s has no hardware trace that yields samples for this --itrace",
			    recording->path);
	if (itrace_has(itrace, 'G') || itrace_has(itrace, 'L'))
		return fail(err, SIFT_UNSUPPORTED,
			    "inject cannot add to recorded samples; use g and l in place of G and L");
	if (events_sample_types(&recording->events) & SAMPLE_READ && !stage->options->strips)
		return fail(err, SIFT_UNSUPPORTED, "--itrace cannot keep the counts of :S; add --strip");
	if (recording->big_endian && *fields & (SAMPLE_BRANCH_STACK | SAMPLE_RAW))
		return fail(err, SIFT_UNSUPPORTED,
			    "--itrace cannot put branch stacks or payloads in a big-endian recording");
	return SIFT_OK;
}

enum sift_status write_trace_samples(struct stage *stage, struct sift_error *err)
{
	struct session_options options = stage->options->session;
	uint64_t fields = 0;
	options.keep_exited = options.keep_deferred_apart = true;
	TRY(session_new(stage->recording, &options, &stage->session, err));
	TRY(check_events(stage, &fields, err));
	TRY(identify_events(stage, err));
	TRY(stage_make_writer(stage, err));
	if (fields & SAMPLE_BRANCH_STACK)
		writer_feature(stage->writer, FEATURE_BRANCH_STACK);
	TRY(writer_start(stage->writer, err));

	struct trace_writer writer = { stage, !(fields & SAMPLE_TIME) };
	struct record_sink sink = { stage->writer, writer.without_time ? SAMPLES_WITHOUT_TIME : IN_ANY_ORDER };
	const struct consumer consumer = { &writer,
					   0,
					   write_sample,
					   write_record,
					   .without_symbols = true,
					   .take = record_sink_take,
					   .take_context = &sink };
	return session_run(stage->session, &consumer, err);
}
