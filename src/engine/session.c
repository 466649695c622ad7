#include "engine/session.h"

#include <inttypes.h>
#include <sched.h>

#include "auxtrace/spe/source.h"
#include "base/parallel.h"
#include "engine/idleness.h"
#include "engine/sequencer.h"
#include "file/features.h"
#include "file/read/reader.h"
#include "resolve/filter_notes.h"

struct session {
	struct recording *recording;
	struct session_options options;
	struct filter *filter;
	struct machine machine;
	struct frames frames;
	struct rulebook rulebook;
	struct tally tally;
	struct auxtrace aux;
	struct wall_clock wall_clock;
	struct worker *workers; /* during the run */
};

static uint32_t usable_cores(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof cores, &cores) ? MAX_JOBS : (uint32_t)CPU_COUNT(&cores);
}

static enum sift_status set_up(struct session *session, struct sift_error *err)
{
	struct session_options *options = &session->options;
	if (!options->jobs)
		options->jobs = usable_cores();
	options->jobs = MIN(options->jobs, (uint32_t)MAX_JOBS);
	if (!options->max_stack)
		options->max_stack = ALL_FRAMES;
	TRY(symbol_options_check(&options->symbols, err));
	TRY(filter_new(&options->filters, session->recording, &session->filter, err));

	struct machine *machine = &session->machine;
	machine->objects = object_store_new(session->recording, &options->symbols);
	TRY_ALLOC(machine->objects, err);
	/* A trace is decoded later than the records around it, when its threads may be gone. */
	machine->keep_exited = options->keep_exited || has_feature(session->recording, FEATURE_AUXTRACE);
	TRY_ALLOC(machine_start(machine), err);
	session->frames.objects = machine->objects;
	session->frames.filter = session->filter;
	if (options->wall_clock)
		TRY(wall_clock_open(&session->wall_clock, session->recording, err));
	return auxtrace_open(&session->aux, session->recording, &options->itrace, err);
}

enum sift_status session_new(struct recording *recording, const struct session_options *options, struct session **made,
			     struct sift_error *err)
{
	struct session *session = calloc(1, sizeof *session);
	TRY_ALLOC(session, err);
	session->recording = recording;
	session->options = *options;
	session->frames.lock = (pthread_mutex_t)BUSY_LOCK;
	enum sift_status status = set_up(session, err);
	if (status != SIFT_OK)
		session_free(TAKE(session));
	*made = session;
	return status;
}

void session_save_indexes(struct session *session)
{
	if (!session)
		return;
	timings_enter(session->options.timings, PHASE_SAVE);
	object_store_save_indexes(session->machine.objects, session->options.jobs);
}

void session_free(struct session *session)
{
	if (!session)
		return;

	auxtrace_free(&session->aux);
	wall_clock_free(&session->wall_clock);
	frames_free(&session->frames);
	rulebook_free(&session->rulebook);
	machine_free(&session->machine);
	if (session->machine.objects)
		object_store_free(session->machine.objects);
	filter_free(session->filter);
	vec_free(&session->tally.events);
	free(session);
}

static void run_batch(void *context, uint32_t worker, struct batch *batch, struct out *text)
{
	const struct session *session = context;
	worker_run(&session->workers[worker], batch, text);
}

static bool report_progress(void *context)
{
	const struct session *session = context;
	const struct session_options *options = &session->options;
	const struct reader *reader = session->recording->reader;
	return !options->progress ||
	       options->progress(options->progress_context, reader_bytes_done(reader), reader->total_size);
}

static uint64_t spot_check_mask(const struct recording *recording)
{
	enum { BYTES_CHECKED = 128 << 10, MASK_FOR_PIPES = 15 };
	uint64_t ratio = recording->reader->total_size / BYTES_CHECKED;
	return !recording->reader->total_size ? MASK_FOR_PIPES : ratio ? UINT64_MAX >> __builtin_clzll(ratio) >> 1 : 0;
}

static void set_up_worker(struct session *session, const struct consumer *consumer, uint32_t index)
{
	struct worker *worker = &session->workers[index];
	worker->consumer = consumer;
	worker->filter = session->filter;
	worker->state = consumer_state(consumer, index);
	worker->threads.history = &session->machine.history;
	worker->resolver.frames = &session->frames;
	worker->resolver.unwinding.rulebook = &session->rulebook;
	worker->resolver.recording = session->recording;
	worker->resolver.max_stack = session->options.max_stack;
	worker->resolver.spot_check_mask = spot_check_mask(session->recording);
}

static enum sift_status note_missing_symbols(struct session *session, struct sift_error *err)
{
	struct worker *sum = &session->workers[0];
	for (const struct worker *worker = sum + 1; worker < sum + session->options.jobs; worker++) {
		sum->samples += worker->samples;
		TRY_ALLOC(vec_extend_to(&sum->unnamed_samples, worker->unnamed_samples.count), err);
		for (size_t id = 0; id < worker->unnamed_samples.count; id++)
			sum->unnamed_samples.items[id] += worker->unnamed_samples.items[id];
	}
	if (!session->frames.without_symbols)
		object_store_note_missing(session->machine.objects, sum->unnamed_samples.items,
					  sum->unnamed_samples.count, sum->samples);
	return SIFT_OK;
}

/* One that neither names frames nor writes anything only looks for the binaries that were hit. */
static bool may_show_stacks(const struct consumer *consumer)
{
	return !consumer->without_symbols || consumer->output || consumer->take;
}

static enum sift_status note_early_ends(struct session *session, struct sift_error *err)
{
	struct early_ends *sum = &session->workers[0].resolver.unwinding.early_ends;
	for (uint32_t i = 1; i < session->options.jobs; i++)
		TRY_ALLOC(early_ends_merge(sum, &session->workers[i].resolver.unwinding.early_ends), err);
	TRY_ALLOC(early_ends_note(sum, session->recording->notes), err);
	return SIFT_OK;
}

static void note_losses(const struct session *session)
{
	/* Newer recorders report the same loss both ways. */
	uint64_t lost = MAX(session->tally.lost_records, session->tally.lost_samples);
	if (lost)
		notes_add(session->recording->notes, NOTE_WARNING,
			  "%s: the kernel dropped %" PRIu64 " records while recording, beside %" PRIu64
			  " samples kept; record with a larger -m or a lower rate",
			  session->recording->path, lost, session->tally.by_type[RECORD_SAMPLE]);
}

/* A small recording may well have no kernel sample, and is done sooner without the kernel's symbols. */
static bool will_name_kernel_code(const struct session *session, const struct consumer *consumer)
{
	enum { LEAST_SIZE = 4 << 20 };
	const struct recording *recording = session->recording;
	if (!consumer->sample || consumer->raw_samples || session->frames.without_symbols ||
	    recording->reader->total_size < LEAST_SIZE)
		return false;
	vec_each(event, &recording->events.list)
		if (attr_has(&(*event)->attr, ATTR_EXCLUDE_KERNEL))
			return false;
	return true;
}

static enum sift_status sequence(struct session *session, const struct consumer *consumer, struct sift_error *err)
{
	const struct session_options *options = &session->options;
	struct pool pool;
	struct batches batches = { &pool, &session->machine, consumer, run_batch, report_progress, session };
	AUTO(stitcher_free) struct stitcher stitcher = { 0 };
	struct sequencer sequencer = { session->recording,
				       &batches,
				       &session->tally,
				       &session->aux,
				       options->wall_clock ? &session->wall_clock : NULL,
				       { session->recording, options->file_order,
					 consumer->preview || options->wall_clock || options->stitch_calls,
					 !options->keep_deferred_apart && !consumer->raw_samples },
				       options->order_memory ?: ORDER_MEMORY_LIMIT,
				       options->stitch_calls ? &stitcher : NULL };
	if (options->wall_clock)
		wall_clock_start(&session->wall_clock, &batches, options->keeps_recorded);
	pool_open(&pool, options->jobs);
	pool.owner_time = options->timings ? &options->timings->shared : NULL;
	session->aux.pool = &pool;
	enum sift_status status = batches_open(&batches, err);
	if (status == SIFT_OK)
		status = sequencer_run(&sequencer, err);
	pool_close(&pool);
	session->aux.pool = NULL;
	batches_free(&batches);
	sequencer_free(&sequencer);
	if (options->stitch_calls)
		stitcher_finish(&stitcher, session->recording);
	return status;
}

static enum sift_status run_workers(struct session *session, const struct consumer *consumer, struct sift_error *err)
{
	timings_enter(session->options.timings, PHASE_READ);
	if (session->options.timings)
		session->options.timings->jobs = session->options.jobs;
	if (session->options.jobs > 1 && will_name_kernel_code(session, consumer))
		object_store_read_kernel_ahead(session->machine.objects);
	enum sift_status status = sequence(session, consumer, err);
	object_store_stop_reading_ahead(session->machine.objects);
	timings_enter(session->options.timings, PHASE_ANALYSE);
	TRY(status);
	TRY_ALLOC(vec_extend_to(&session->tally.events, session->recording->events.list.count), err);
	for (const struct worker *worker = session->workers; worker < session->workers + session->options.jobs;
	     worker++)
		for (size_t event = 0; event < worker->event_samples.count; event++)
			session->tally.events.items[event].samples += worker->event_samples.items[event];
	note_losses(session);
	if (session->options.notes_idleness && !session->tally.lost_records && !session->tally.by_type[RECORD_THROTTLE])
		TRY_ALLOC(note_idleness(session->recording, session->workers, session->options.jobs), err);
	note_filter_matches(&session->options.filters, &session->frames, &session->machine, session->recording->notes);
	TRY(note_missing_symbols(session, err));
	if (may_show_stacks(consumer))
		TRY(note_early_ends(session, err));
	return notes_check(session->recording->notes, err);
}

enum sift_status session_run(struct session *session, const struct consumer *consumer, struct sift_error *err)
{
	uint32_t jobs = session->options.jobs;
	session->frames.without_symbols = consumer->without_symbols && !session->options.filters.symbols;
	session->aux.unwanted = !consumer->sample || consumer->raw_samples;
	session->workers = calloc(jobs, sizeof *session->workers);
	TRY_ALLOC(session->workers, err);
	for (uint32_t i = 0; i < jobs; i++)
		set_up_worker(session, consumer, i);
	enum sift_status status = run_workers(session, consumer, err);
	for (uint32_t i = 0; i < jobs; i++)
		worker_free(&session->workers[i]);
	free(TAKE(session->workers));
	return status;
}

uint32_t session_jobs(const struct session *session)
{
	return session->options.jobs;
}

const struct spe_models *session_spe_models(const struct session *session)
{
	return auxtrace_is_asked_for(&session->aux) && session->aux.decoder == &spe_source
		       ? spe_models_of(session->aux.trace)
		       : NULL;
}

const struct flow_trace *session_flow_trace(const struct session *session)
{
	return session->aux.flow.decoder && auxtrace_is_asked_for(&session->aux) ? &session->aux.flow : NULL;
}

struct object_store *session_objects(const struct session *session)
{
	return session->machine.objects;
}

struct machine *session_machine(struct session *session)
{
	return &session->machine;
}

const struct tally *session_tally(const struct session *session)
{
	return &session->tally;
}

bool session_symbols_matched_as_typed(const struct session *session)
{
	return symbols_matched_as_typed(&session->options.filters, &session->frames);
}

const struct frame *session_frame(const struct session *session, uint32_t id)
{
	return session->frames.list.items[id];
}

uint32_t session_frame_count(const struct session *session)
{
	return (uint32_t)session->frames.list.count;
}
