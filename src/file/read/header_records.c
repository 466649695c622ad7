#include "file/read/header_records.h"

#include <inttypes.h>

#include "file/features.h"
#include "file/tracing_data.h"

static enum sift_status adopt_build_id(struct recording *recording, const struct record *record, bool *sound,
				       struct sift_error *err)
{
	struct build_id_record entry;
	*sound = parse_build_id(record, &entry);
	if (*sound) {
		entry.path = arena_string(&recording->arena, entry.path);
		TRY_ALLOC(entry.path && vec_append(&recording->build_ids, entry), err);
	}
	return SIFT_OK;
}

static enum sift_status adopt_build_ids(struct recording *recording, struct cursor *in, struct sift_error *err)
{
	while (cursor_left(in)) {
		struct cursor header = *in;
		struct record record = { .type = cursor_u32(&header), .big_endian = recording->big_endian };
		record.misc = cursor_u16(&header);
		record.size = cursor_u16(&header);
		record.data = cursor_bytes(in, record.size).data;
		bool sound = false;
		if (!cursor_overran(in))
			TRY(adopt_build_id(recording, &record, &sound, err));
		if (!sound)
			cursor_abandon(in);
	}
	return SIFT_OK;
}

static enum sift_status adopt_event_names(struct recording *recording, struct cursor *in, struct sift_error *err)
{
	struct events *events = &recording->events;
	uint32_t count = cursor_u32(in), attr_size = cursor_u32(in);
	for (uint32_t i = 0; i < count && !cursor_overran(in); i++) {
		cursor_skip(in, attr_size);
		uint32_t id_count = cursor_u32(in);
		const char *name = cursor_feature_string(in);
		struct words ids = cursor_words(in, id_count);
		struct event *event = ids.count ? events_find(events, words_at(ids, 0)) : NULL;
		/* As in perf, a pipe's events are matched by id alone. */
		if (!event && !recording->piped && i < events->list.count)
			event = events->list.items[i];
		if (event && !event->named && *name && !cursor_overran(in))
			TRY(events_rename(events, event, name, err));
	}
	return SIFT_OK;
}

static void adopt_groups(struct events *events, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && !cursor_overran(in); left--) {
		const char *name = cursor_feature_string(in);
		uint32_t first = cursor_u32(in), size = cursor_u32(in);
		if (!events_group(events, first, size, same_text(name, "{anon_group}") ? NULL : name))
			cursor_abandon(in);
	}
}

enum sift_status feature_adopt(struct recording *recording, uint32_t feature, struct sift_error *err)
{
	struct cursor in = feature_cursor(recording, (enum feature)feature);
	switch (feature) {
	case FEATURE_TRACING_DATA:
		TRY(name_tracepoints(recording, err));
		break;
	case FEATURE_BUILD_ID:
		TRY(adopt_build_ids(recording, &in, err));
		break;
	case FEATURE_EVENT_DESC:
		TRY(adopt_event_names(recording, &in, err));
		break;
	case FEATURE_GROUP_DESC:
		adopt_groups(&recording->events, &in);
		break;
	case FEATURE_ARCH:
		recording->arch = arch_from_name(cursor_feature_string(&in));
		break;
	case FEATURE_E_MACHINE:
		if (recording->arch == ARCH_UNKNOWN)
			recording->arch = arch_from_elf_machine(cursor_u32(&in));
		break;
	default:
		if (feature >= FEATURE_KNOWN_END && recording->recorder == RECORDER_PERF)
			notes_count(recording->notes, NOTE_WARNING,
				    "%s: skipped header feature %" PRIu32 ", which is newer than this program",
				    recording->path, feature);
	}
	if (cursor_overran(&in))
		notes_add(recording->notes, NOTE_DAMAGE,
			  "%s: offset %#" PRIx64 ": header feature %" PRIu32 " is damaged; the rest of it is ignored",
			  recording->path, recording->features[feature].offset, feature);
	return SIFT_OK;
}

bool is_header_record(uint32_t type)
{
	return type == RECORD_ATTR || type == RECORD_TRACING_DATA || type == RECORD_BUILD_ID ||
	       type == RECORD_EVENT_UPDATE || type == RECORD_FEATURE;
}

static enum sift_status adopt_section(struct recording *recording, const struct record *record, uint64_t feature,
				      struct span bytes, struct sift_error *err)
{
	/* An empty one marks the end of the features, under a number that may have a meaning by now. */
	if (bytes.size == 0 || feature >= FEATURE_BITS || recording->features[feature].present)
		return SIFT_OK;
	bytes.data = arena_copy(&recording->arena, bytes.data, bytes.size);
	TRY_ALLOC(bytes.data, err);
	recording->features[feature] = (struct feature_section){ true, record->offset, bytes };
	return feature_adopt(recording, (uint32_t)feature, err);
}

static enum sift_status adopt_attr(struct events *events, uint64_t offset, struct cursor *in, struct sift_error *err)
{
	struct attr attr;
	attr_read(in, &attr);
	if (cursor_overran(in))
		return SIFT_OK;
	struct event *event;
	TRY(events_add(events, &attr, cursor_words(in, cursor_left(in) / sizeof(uint64_t)), &event, err));
	event->known_after = offset;
	return SIFT_OK;
}

static enum sift_status adopt_event_update(struct events *events, struct cursor *in, struct sift_error *err)
{
	uint64_t kind = cursor_u64(in);
	struct event *event = events_find(events, cursor_u64(in));
	const char *name = kind == UPDATE_NAME ? cursor_cstring(in) : "";
	return event && *name ? events_rename(events, event, name, err) : SIFT_OK;
}

enum sift_status header_record_adopt(struct recording *recording, const struct record *record, struct sift_error *err)
{
	struct cursor in = record_body(record);
	bool sound = true;
	if (record->type == RECORD_ATTR) {
		TRY(adopt_attr(&recording->events, record->offset, &in, err));
	} else if (record->type == RECORD_BUILD_ID) {
		TRY(adopt_build_id(recording, record, &sound, err));
	} else if (record->type == RECORD_EVENT_UPDATE) {
		TRY(adopt_event_update(&recording->events, &in, err));
	} else if (record->type == RECORD_FEATURE) {
		uint64_t feature = cursor_u64(&in);
		TRY(adopt_section(recording, record, feature, cursor_bytes(&in, cursor_left(&in)), err));
	} else {
		struct span data = record->extra_size ? record_extra(record) : cursor_bytes(&in, cursor_u32(&in));
		TRY(adopt_section(recording, record, FEATURE_TRACING_DATA, data, err));
	}
	if (!sound || cursor_overran(&in))
		recording_note_damage(recording, record, "is too short");
	return SIFT_OK;
}
