#include "engine/rewrite.h"

#include <inttypes.h>

#include "file/read/header_records.h"
#include "file/read/reader.h"
#include "file/write/encode.h"

/* So that a sample stays within the size of a record, whatever else it holds. */
enum { MOST_FRAMES = 2048 };
enum { FLUSH_SIZE = 1 << 20 };

struct rewriter {
	const struct writer_event *events;
	VEC(uint64_t) chain;
	char cache_line_gap[CACHE_LINE];
};

/* The flag that excludes user frames stays. It tells a reader that they are not the kernel's, and need no repair. */
struct attr attr_without_stack_copy(struct attr attr, bool keeps_registers)
{
	if (!(attr.sample_type & SAMPLE_STACK_USER))
		return attr;
	attr.sample_type &= ~(uint64_t)(SAMPLE_STACK_USER | (keeps_registers ? 0 : SAMPLE_REGS_USER));
	attr.sample_type |= SAMPLE_CALLCHAIN;
	attr.sample_regs_user = keeps_registers ? attr.sample_regs_user : 0;
	attr.sample_stack_user = 0;
	return attr;
}

static enum sift_status unwind(struct rewriter *rewriter, const struct visit *visit, struct sift_error *err)
{
	struct words recorded = visit->sample.chain;
	struct stack stack;
	TRY(visit_stack_without_inlines(visit, &stack, err));
	TRY_ALLOC(vec_reserve(&rewriter->chain, (size_t)recorded.count + stack.count + 2), err);
	uint64_t *chain = rewriter->chain.items;
	size_t count = 0;
	for (; count < recorded.count && words_at(recorded, count) != CONTEXT_USER; count++)
		chain[count] = words_at(recorded, count);
	size_t marker = count;
	chain[count++] = CONTEXT_USER;
	for (uint32_t i = 0; i < stack.count && count < MOST_FRAMES; i++)
		if (stack.entries[i].frame->mode == MODE_USER)
			chain[count++] = stack.entries[i].ip;
	if (count == marker + 1 && visit->sample.mode == MODE_USER)
		chain[count++] = visit->sample.ip;
	rewriter->chain.count = count > marker + 1 ? count : marker;
	return SIFT_OK;
}

static enum sift_status rewrite_sample(void *state, const struct visit *visit, struct out *bytes,
				       struct sift_error *err)
{
	struct rewriter *rewriter = state;
	const struct attr *attr = &rewriter->events[visit->event->index].attr;
	if (attr->sample_type == visit->event->attr.sample_type) {
		out_bytes(bytes, visit->record->data, visit->record->size);
		return SIFT_OK;
	}
	TRY(unwind(rewriter, visit, err));
	struct sample sample = visit->sample;
	struct packer packer = { *bytes, visit->record->big_endian };
	sample.chain = host_words(rewriter->chain.items, rewriter->chain.count);
	pack_sample(&packer, attr, &sample);
	*bytes = packer.out;
	return SIFT_OK;
}

static enum sift_status copy_record(void *state, const struct visit *visit, struct out *bytes, struct sift_error *err)
{
	(void)state, (void)err;
	if (visit->record->type < RECORD_ATTR)
		out_bytes(bytes, visit->record->data, visit->record->size);
	return SIFT_OK;
}

/* They come in order, so a round may end anywhere. */
static enum sift_status write_batch(void *writer, const struct out *bytes, struct sift_error *err)
{
	struct packer *records = writer_records(writer);
	if (!bytes->size)
		return SIFT_OK;
	TRY(writer_put(writer, (struct span){ (const uint8_t *)bytes->data, bytes->size }, err));
	pack_record_end(records, pack_record_begin(records, RECORD_FINISHED_ROUND, 0));
	return writer_flush(writer, err);
}

enum sift_status rewrite_records(struct session *session, const struct writer_event *events, struct writer *writer,
				 struct sift_error *err)
{
	AUTO_VEC VEC(struct rewriter) rewriters = { 0 };
	TRY_ALLOC(vec_extend_to(&rewriters, session_jobs(session)), err);
	vec_each(rewriter, &rewriters)
		rewriter->events = events;
	struct consumer consumer = { rewriters.items,	    sizeof *rewriters.items, rewrite_sample,
				     copy_record,	    .without_symbols = true, .take = write_batch,
				     .take_context = writer };
	enum sift_status status = session_run(session, &consumer, err);
	vec_each(rewriter, &rewriters)
		vec_free(&rewriter->chain);
	return status;
}

bool list_recorded_events(const struct recording *recording, struct arena *arena, struct writer_event **events)
{
	*events = arena_array(arena, struct writer_event, recording->events.list.count + 1);
	for (size_t i = 0; *events && i < recording->events.list.count; i++) {
		const struct event *event = recording->events.list.items[i];
		(*events)[i] =
			(struct writer_event){ event->attr, event->name, host_words(event->ids.items, event->ids.count),
					       event->group_size, event->group_name };
		(*events)[i].attr.size = 0;
	}
	return *events;
}

void copy_features(const struct recording *recording, struct writer *writer)
{
	const uint64_t made_anew = BIT(FEATURE_EVENT_DESC) | BIT(FEATURE_GROUP_DESC) | BIT(FEATURE_AUXTRACE) |
				   BIT(FEATURE_COMPRESSED) | BIT(FEATURE_DIR_FORMAT) | BIT(FEATURE_BUILD_ID);
	for (uint32_t feature = 0; feature < FEATURE_KNOWN_END; feature++)
		if (recording->features[feature].present && !(made_anew & BIT(feature)))
			pack_bytes(writer_feature(writer, feature), recording->features[feature].bytes);
	vec_each(build_id, &recording->build_ids)
		pack_build_id(writer_feature(writer, FEATURE_BUILD_ID), build_id);
}

enum sift_status copy_records(struct recording *recording, struct writer *writer, struct sift_error *err)
{
	struct packer *records = writer_records(writer);
	/* The parts of a directory are in no order among themselves, so its rounds promise nothing. */
	bool has_rounds = recording->part_paths.count <= 1;
	for (;;) {
		struct record record;
		TRY(reader_next(recording->reader, &record, err));
		if (!record.data)
			return SIFT_OK;
		if (record.type == RECORD_ATTR && !record.adopted)
			return fail(err, SIFT_UNSUPPORTED,
				    "%s brings a further event at offset %#" PRIx64 ", which a copy cannot list",
				    recording->path, record.offset);
		if (record.adopted && is_header_record(record.type))
			continue;
		if (record.type == RECORD_AUXTRACE)
			writer_index_aux(writer);
		if (!is_compressed_record(record.type) && (has_rounds || record.type != RECORD_FINISHED_ROUND))
			pack_bytes(records, (struct span){ record.data, (size_t)record.size + record.extra_size });
		if (records->out.size >= FLUSH_SIZE)
			TRY(writer_flush(writer, err));
	}
}
