#include "export/inject/stage.h"

#include <inttypes.h>

#include "base/io.h"
#include "file/read/header_records.h"
#include "file/read/open.h"
#include "file/read/reader.h"

enum { FLUSH_SIZE = 1 << 20 };

enum sift_status stage_plain_options(const struct stage *stage, struct session_options *options, struct sift_error *err)
{
	*options = stage->options->session;
	options->filters = (struct filter_options){ 0 };
	options->keep_exited = true;
	return itrace_parse("", &options->itrace, err);
}

enum sift_status stage_start_session(struct stage *stage, struct sift_error *err)
{
	struct session_options options;
	TRY(stage_plain_options(stage, &options, err));
	return session_new(stage->recording, &options, &stage->session, err);
}

enum sift_status stage_survey(struct stage *stage, const struct consumer *consumer, struct sift_error *err)
{
	TRY(session_run(stage->session, consumer, err));
	TRY(recording_open(stage->path, &stage->unheard, &stage->again, err));
	if (stage->path == stage->recording->path && !is_unchanged(&stage->recording->status, &stage->again->status))
		return fail(err, SIFT_IO, "%s changed while it was being read", stage->path);
	return SIFT_OK;
}

enum sift_status stage_list_events(struct stage *stage, struct sift_error *err)
{
	struct recording *recording = stage->recording;
	stage->event_count = (uint32_t)recording->events.list.count;
	TRY_ALLOC(stage->events = arena_array(&recording->arena, struct writer_event, stage->event_count + 1), err);
	for (size_t i = 0; i < stage->event_count; i++) {
		const struct event *event = recording->events.list.items[i];
		stage->events[i] =
			(struct writer_event){ event->attr, event->name, host_words(event->ids.items, event->ids.count),
					       event->group_size, event->group_name };
		stage->events[i].attr.size = 0;
	}
	return SIFT_OK;
}

static void copy_feature(struct stage *stage, uint32_t feature)
{
	struct span bytes = stage->recording->features[feature].bytes;
	/* Old recorders announced a feature that they failed to write, for which perf refuses the file. */
	if (!bytes.size && feature != FEATURE_BRANCH_STACK && feature != FEATURE_STAT)
		return;
	pack_bytes(writer_feature(stage->writer, feature), bytes);
	if (stage->piped && bytes.size > MOST_PIPED_FEATURE && feature != FEATURE_TRACING_DATA)
		notes_add(stage->recording->notes, NOTE_WARNING,
			  "header feature %" PRIu32 " is too large for a pipe, and is left out; -o FILE keeps it",
			  feature);
}

enum sift_status stage_make_writer(struct stage *stage, struct sift_error *err)
{
	const uint64_t made_anew = BIT(FEATURE_EVENT_DESC) | BIT(FEATURE_GROUP_DESC) | BIT(FEATURE_AUXTRACE) |
				   BIT(FEATURE_COMPRESSED) | BIT(FEATURE_DIR_FORMAT) | BIT(FEATURE_BUILD_ID);
	const struct recording *recording = stage->recording;
	if (!stage->events)
		TRY(stage_list_events(stage, err));
	const struct writer_options options = { stage->events, stage->event_count, recording->big_endian,
						stage->piped };
	TRY_ALLOC(stage->writer = writer_new(stage->fd, &options), err);
	for (uint32_t feature = 0; feature < FEATURE_KNOWN_END; feature++)
		if (recording->features[feature].present && !(made_anew & BIT(feature)))
			copy_feature(stage, feature);
	vec_each(build_id, &recording->build_ids)
		pack_build_id(writer_feature(stage->writer, FEATURE_BUILD_ID), build_id);
	return SIFT_OK;
}

/* A survey has taken in the whole header, wherever its records are. The header has no room for units and scales. */
bool stage_passes_on(const struct stage *stage, const struct record *record)
{
	if (is_header_record(record->type) && record->type != RECORD_EVENT_UPDATE)
		return !record->adopted && !stage->again;
	return !is_compressed_record(record->type);
}

enum sift_status stage_copy_records(struct stage *stage, record_editor *edit, void *context, struct sift_error *err)
{
	const struct recording *recording = stage->again ?: stage->recording;
	struct packer *records = writer_records(stage->writer);
	/* The parts of a directory are in no order among themselves, so its rounds promise nothing. */
	bool has_rounds = recording->part_paths.count <= 1;
	TRY(writer_start(stage->writer, err));
	for (;;) {
		struct record record;
		TRY(reader_next(recording->reader, &record, err));
		if (!record.data)
			return SIFT_OK;
		if (!stage_passes_on(stage, &record) || (record.type == RECORD_FINISHED_ROUND && !has_rounds))
			continue;
		if (record.type == RECORD_ATTR && !stage->piped)
			return fail(err, SIFT_UNSUPPORTED,
				    "%s brings a further event at offset %#" PRIx64 ", which only a pipe has room for",
				    recording->path, record.offset);
		if (record.type == RECORD_AUXTRACE)
			writer_index_aux(stage->writer);
		if (edit && is_kernel_record(record.type))
			TRY(edit(context, &record, records, err));
		else
			pack_bytes(records, record_bytes(&record));
		if (records->out.size >= FLUSH_SIZE ||
		    (record.type == RECORD_FINISHED_ROUND && reader_would_wait(recording->reader)))
			TRY(writer_flush(stage->writer, err));
	}
}

bool trailer_like(const struct recording *recording, const struct record *record, struct trailer *trailer)
{
	const struct event *event = events_owner(&recording->events, record);
	struct sample fields;
	if (!event || !sample_parse_trailer(event, record, &fields))
		return false;
	*trailer = (struct trailer){ &event->attr, fields.id, fields.time, fields.pid, fields.tid, fields.cpu };
	return true;
}

void stage_free(struct stage *stage)
{
	writer_free(stage->writer);
	session_free(stage->session);
	recording_close(stage->again);
	notes_free(&stage->unheard);
}
