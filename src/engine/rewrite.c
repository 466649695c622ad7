#include "engine/rewrite.h"

#include "file/write/encode.h"

/* So that a sample stays within the size of a record, whatever else it holds. */
enum { MOST_FRAMES = 2048 };
enum { ROUND_SIZE = 256 << 10 };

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
	if (visit->record->type == RECORD_SAMPLE)
		return rewrite_sample(state, visit, bytes, err);
	if (visit->record->type < RECORD_ATTR)
		out_bytes(bytes, visit->record->data, visit->record->size);
	return SIFT_OK;
}

static enum sift_status put_span(struct record_sink *sink, struct span *waiting, uint32_t rounds,
				 struct sift_error *err)
{
	struct packer *records = writer_records(sink->writer);
	TRY(writer_put(sink->writer, *waiting, err));
	*waiting = (struct span){ waiting->data + waiting->size, 0 };
	for (; rounds; rounds--, sink->in_round = 0)
		pack_record_end(records, pack_record_begin(records, RECORD_FINISHED_ROUND, 0));
	return SIFT_OK;
}

/* Where rounds end depends on the records alone, and not on the batches, which vary with the jobs. */
static uint32_t rounds_before(struct record_sink *sink, const struct record *record)
{
	bool follows_sideband = sink->last_type != RECORD_SAMPLE;
	sink->last_type = record->type;
	if (sink->order == SAMPLES_WITHOUT_TIME)
		return record->type == RECORD_SAMPLE && follows_sideband ? 2 : 0;
	return sink->order == IN_ORDER && sink->in_round >= ROUND_SIZE;
}

enum sift_status record_sink_take(void *context, const struct out *bytes, struct sift_error *err)
{
	struct record_sink *sink = context;
	struct span waiting = { (const uint8_t *)bytes->data, 0 };
	struct record record = { .big_endian = writer_records(sink->writer)->big_endian };
	if (!bytes->size)
		return SIFT_OK;
	for (size_t left = bytes->size, size; left; left -= size) {
		record_read_header(&record, (struct span){ waiting.data + waiting.size, left });
		size = record.size + (size_t)record_extra_size(&record);
		uint32_t rounds = rounds_before(sink, &record);
		if (rounds || record.type == RECORD_AUXTRACE)
			TRY(put_span(sink, &waiting, rounds, err));
		if (record.type == RECORD_AUXTRACE)
			writer_index_aux(sink->writer);
		waiting.size += size;
		sink->in_round += size;
	}
	TRY(put_span(sink, &waiting, 0, err));
	return writer_flush(sink->writer, err);
}

enum sift_status rewrite_records(struct session *session, const struct writer_event *events, bool reads_counters,
				 struct writer *writer, struct sift_error *err)
{
	AUTO_VEC VEC(struct rewriter) rewriters = { 0 };
	TRY_ALLOC(vec_extend_to(&rewriters, session_jobs(session)), err);
	vec_each(rewriter, &rewriters)
		rewriter->events = events;
	struct consumer consumer = { rewriters.items,
				     sizeof *rewriters.items,
				     reads_counters ? NULL : rewrite_sample,
				     copy_record,
				     .without_symbols = true,
				     .raw_samples = reads_counters,
				     .take = record_sink_take,
				     .take_context = &(struct record_sink){ writer } };
	enum sift_status status = session_run(session, &consumer, err);
	vec_each(rewriter, &rewriters)
		vec_free(&rewriter->chain);
	return status;
}
