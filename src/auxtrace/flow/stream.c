#include "auxtrace/flow/stream.h"

struct section_job {
	struct job job; /* first, as the pool points here */
	const struct flow_workshop *workshop;
	flow_bytes bytes;
	struct flow_section section;
	struct flow_writer writer;
	void *state; /* the decoder's */
	bool ended;
};

static void decode_page(struct job *running, uint32_t worker)
{
	struct section_job *job = (struct section_job *)running;
	const struct flow_trace *trace = job->workshop->trace;
	struct flow_writer *writer = &job->writer;
	writer->page.runs.count = writer->page.marks.count = 0;
	writer->world = job->workshop->worlds[worker];
	flow_set_time(writer, writer->time, writer->cycles);
	job->ended = trace->decoder->decode(trace->trace, job->state, &job->section, writer);
}

static void free_state(struct section_job *job)
{
	if (job->state && job->workshop->trace->decoder->free_state)
		job->workshop->trace->decoder->free_state(job->state);
	free(TAKE(job->state));
}

static void free_job(struct section_job *job)
{
	free_state(job);
	vec_free(&job->bytes);
	vec_free(&job->writer.page.runs);
	vec_free(&job->writer.page.marks);
}

bool flow_stream_open(struct flow_stream *stream, const struct flow_workshop *workshop,
		      const struct flow_stream_plan *plan)
{
	*stream = (struct flow_stream){ workshop, plan->cpu, plan->tid, { workshop->trace, &plan->extents } };
	return (stream->jobs = calloc(workshop->sections_ahead, sizeof *stream->jobs));
}

enum sift_status flow_stream_decode_ahead(struct flow_stream *stream, struct sift_error *err)
{
	const struct flow_workshop *workshop = stream->workshop;
	for (; stream->count < workshop->sections_ahead; stream->count++) {
		struct section_job *job = &stream->jobs[(stream->first + stream->count) % workshop->sections_ahead];
		TRY(next_section(&stream->reader, &job->bytes, &job->section, err));
		if (!job->section.bytes.size) {
			free_job(job);
			return SIFT_OK;
		}
		job->workshop = workshop;
		TRY_ALLOC(job->state = calloc(1, workshop->trace->decoder->state_size), err);
		job->writer = (struct flow_writer){ job->writer.page,
						    workshop->page_room,
						    .cpu = stream->cpu,
						    .tid = stream->tid,
						    .traced_tid = -1,
						    .sampling_ticks = workshop->trace->settings.period_ticks,
						    workshop->trace->settings.branch_mask,
						    workshop->may_fold };
		job->job.run = decode_page;
		pool_submit(workshop->pool, &job->job, URGENT);
	}
	return SIFT_OK;
}

enum sift_status flow_stream_turn_page(struct flow_stream *stream, const struct flow_page **page,
				       struct sift_error *err)
{
	struct pool *pool = stream->workshop->pool;
	struct section_job *job = &stream->jobs[stream->first];
	if (stream->holds_page && !job->ended) {
		pool_submit(pool, &job->job, URGENT);
	} else if (stream->holds_page) {
		free_state(job);
		stream->first = (stream->first + 1) % stream->workshop->sections_ahead;
		stream->count--;
		job = &stream->jobs[stream->first];
	}
	TRY(flow_stream_decode_ahead(stream, err));
	stream->holds_page = stream->count;
	*page = stream->count ? &job->writer.page : NULL;
	if (stream->count)
		pool_wait(pool, &job->job);
	TRY_ALLOC(!job->writer.out_of_memory, err);
	return SIFT_OK;
}

void flow_stream_free(struct flow_stream *stream)
{
	for (uint32_t i = 0; stream->jobs && i < stream->workshop->sections_ahead; i++)
		free_job(&stream->jobs[i]);
	free(stream->jobs);
	vec_free(&stream->reader.waiting);
}
