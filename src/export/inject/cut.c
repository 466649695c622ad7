/* Cuts the records of some times and threads out of a recording, with all that it takes to make sense of them. */
#include "engine/rewrite.h"
#include "export/inject/cut_survey.h"

struct counter_history {
	uint64_t last;
	uint64_t left_out; /* what samples that are not in the cut have counted */
};

struct cutter {
	const struct stage *stage;
	const struct cut_survey *sum;
	struct cut_survey cache; /* for cut_chooses() */
	struct table counters;	 /* by id, and by tid where threads count apart */
	struct arena arena;
};

/*
 * The period of a sample that reads counters is how far they have moved since the sample before, so the cut's counters
 * must stand still while samples are left out. `copy` is the sample's in the output, or NULL.
 */
static bool rebase_counters(struct cutter *cutter, const struct visit *visit, char *copy)
{
	const struct counter_reads *reads = &visit->sample.reads;
	const struct attr *attr = &visit->event->attr;
	uint32_t tid = attr_has(attr, ATTR_INHERIT) && attr->sample_type & SAMPLE_TID ? (uint32_t)visit->sample.tid : 0;
	for (uint32_t i = 0; i < reads->count; i++) {
		struct counter_read read = counter_read_at(reads, i);
		union table_value *known = table_put(&cutter->counters, read.id, tid);
		if (!known || !(known->pointer = known->pointer ?: arena_new(&cutter->arena, struct counter_history)))
			return false;
		struct counter_history *history = known->pointer;
		history->left_out += copy ? 0 : read.value - history->last;
		history->last = read.value;
		uint64_t value = read.value - history->left_out;
		value = reads->words.swapped ? __builtin_bswap64(value) : value;
		const uint8_t *place = reads->words.data + sizeof value * i * (reads->words.count / reads->count);
		if (copy)
			memcpy(copy + (place - visit->record->data), &value, sizeof value);
	}
	return true;
}

static enum sift_status cut_record(void *state, const struct visit *visit, struct out *bytes, struct sift_error *err)
{
	struct cutter *cutter = state;
	const struct record *record = visit->record;
	bool kept = cut_chooses(&cutter->cache, visit) ||
		    (record->type != RECORD_SAMPLE && record->type != RECORD_FINISHED_ROUND &&
		     stage_passes_on(cutter->stage, record) && cut_needs(cutter->sum, visit));
	if (kept)
		out_bytes(bytes, record->data, record_bytes(record).size);
	if (record->type == RECORD_SAMPLE && visit->sample.reads.format & READ_ID)
		TRY_ALLOC(!bytes->failure && rebase_counters(cutter, visit,
							     kept ? bytes->data + bytes->size - record->size : NULL),
			  err);
	return SIFT_OK;
}

static enum sift_status run_cutters(struct stage *stage, struct session *session, const struct cut_survey *sum,
				    struct sift_error *err)
{
	AUTO_VEC VEC(struct cutter) cutters = { 0 };
	TRY_ALLOC(vec_extend_to(&cutters, session_jobs(session)), err);
	vec_each(cutter, &cutters)
		*cutter = (struct cutter){ stage, sum, { sum->filter } };
	struct record_sink sink = { stage->writer };
	const struct consumer consumer = { cutters.items,	    sizeof *cutters.items, .record = cut_record,
					   .without_symbols = true, .raw_samples = true,   .take = record_sink_take,
					   .take_context = &sink };
	enum sift_status status = session_run(session, &consumer, err);
	vec_each(cutter, &cutters) {
		table_free(&cutter->counters);
		arena_free(&cutter->arena);
	}
	return status;
}

/* The recorder kept files without a build id under the times of the whole, so those follow the cut's own. */
static void describe_times(struct stage *stage, const struct cut_survey *sum)
{
	struct span whole = stage->recording->features[FEATURE_SAMPLE_TIME].bytes;
	const size_t pair_size = 2 * sizeof(uint64_t);
	if (whole.size < pair_size || !sum->last_sample)
		return;
	struct packer *times = writer_feature(stage->writer, FEATURE_SAMPLE_TIME);
	times->out.size = 0;
	pack_u64(times, sum->first_sample);
	pack_u64(times, sum->last_sample);
	pack_bytes(times, (struct span){ whole.data + (whole.size == 2 * pair_size ? pair_size : 0), pair_size });
}

static enum sift_status write_cut(struct stage *stage, const struct filter *filter, struct sift_error *err)
{
	AUTO(cut_survey_free) struct cut_survey sum = { filter };
	TRY(survey_cut(stage, &sum, err));
	if (!sum.samples && !sum.trace.end)
		notes_add(stage->recording->notes, NOTE_WARNING, "no sample of %s passes the filters",
			  stage->recording->path);
	TRY(stage_make_writer(stage, err));
	describe_times(stage, &sum);
	TRY(writer_start(stage->writer, err));

	struct session_options options;
	TRY(stage_plain_options(stage, &options, err));
	/* One cutter must see all readings of a counter. */
	if (events_sample_types(&stage->recording->events) & SAMPLE_READ)
		options.jobs = 1;
	session_free(TAKE(stage->session));
	TRY(session_new(stage->again, &options, &stage->session, err));
	return run_cutters(stage, stage->session, &sum, err);
}

enum sift_status cut_recording(struct stage *stage, struct sift_error *err)
{
	const struct filter_options *wanted = &stage->options->session.filters;
	if (wanted->time && !(events_sample_types(&stage->recording->events) & SAMPLE_TIME))
		return fail(err, SIFT_UNSUPPORTED, "%s has no times to cut by; record with -T", stage->recording->path);
	struct filter *filter;
	TRY(filter_new(wanted, stage->recording, &filter, err));
	enum sift_status status = write_cut(stage, filter, err);
	filter_free(filter);
	return status;
}
