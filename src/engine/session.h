/*
 * The engine behind every command. The calling thread reads the records, puts them in perf's order, applies those
 * that change threads and maps, and hands out batches. Workers parse and resolve each sample and show it to a
 * consumer, which counts into private tables or writes text. Text comes out in order, whatever the number of threads.
 */
#pragma once

#include "auxtrace/spe/info.h"
#include "auxtrace/spe/itrace.h"
#include "base/out.h"
#include "resolve/filter.h"

/* No record has room for that many. */
enum { ALL_FRAMES = UINT16_MAX };
enum { MAX_JOBS = 256 };

struct session_options {
	struct symbol_options symbols;
	struct filter_options filters;
	struct itrace itrace;
	uint32_t jobs;		  /* threads in all, the caller's included; 0 for one per core */
	uint32_t max_stack;	  /* 0 for ALL_FRAMES */
	bool file_order;	  /* do not sort by time */
	bool keep_exited;	  /* a thread keeps its name and maps after its EXIT record, as in `report` */
	bool keep_deferred_apart; /* do not join deferred call chains to their samples */

	/* Called now and then on the caller's thread; `total` is 0 for a pipe. Giving false cancels the run. */
	bool (*progress)(void *context, uint64_t bytes_done, uint64_t total);
	void *progress_context;
};

/* `state` is the worker's own; `text` goes to the consumer's output in delivery order. */
typedef enum sift_status visit_callback(void *state, const struct visit *visit, struct out *text,
					struct sift_error *err);

/* Every member may be left zero. */
struct consumer {
	/* An array of session_jobs() states, `state_size` bytes apart. With size 0 all workers share the one. */
	void *states;
	size_t state_size;

	visit_callback *sample;
	visit_callback *record; /* every record but samples */
	bool without_symbols;	/* frames need no symbols, so none are read and none are missed */
	bool ignores_filtered;	/* a filtered sample need have no frame, which saves reading its binary */
	/* `record` also gets each SAMPLE record, before the samples that it yields. Those then have no frame. */
	bool raw_samples;

	/*
	 * Runs on the caller's thread just before `sample`, in delivery order, for what depends on earlier samples.
	 * The result becomes visit.carry. It costs a second parse that no worker shares, so set it only when needed.
	 */
	uint64_t (*preview)(void *context, const struct event *event, const struct sample *sample);
	void *preview_context;

	/* May get the frames of a worker's next samples, so that it can fetch what it keeps for them in one go. */
	void (*prefetch)(void *state, const struct frame *const *frames, size_t count);

	struct out *output;
	/* In place of an output: gets what the workers wrote, in order and in whole batches, on the caller's thread. */
	enum sift_status (*take)(void *context, const struct out *text, struct sift_error *err);
	void *take_context;
};

struct event_tally {
	uint64_t samples;	  /* records, or values of a group read; before any filter */
	uint64_t lost_samples;	  /* by LOST_SAMPLES records */
	uint64_t dropped_samples; /* by a BPF filter */
};

struct tally {
	uint64_t records;		   /* of all types, unknown ones too */
	uint64_t by_type[RECORD_TOOL_END]; /* of the known types */
	uint64_t lost_records;		   /* by LOST records */
	uint64_t lost_samples;
	VEC(struct event_tally) events; /* by event index; as long as the event list after the run */
};

struct session;

/*
 * The recording and the options' texts must outlive the session. Warnings go to the recording's notes. The events of
 * an SPE trace are added to the recording here.
 */
MUST_CHECK enum sift_status session_new(struct recording *recording, const struct session_options *options,
					struct session **made, struct sift_error *err);
void session_free(struct session *session);

uint32_t session_jobs(const struct session *session);
/*
 * Reads the recording to its end; once per session. A pipe may add events on the way, though never while a callback
 * runs, so a consumer grows its tables by event.index as it meets them.
 */
MUST_CHECK enum sift_status session_run(struct session *session, const struct consumer *consumer,
					struct sift_error *err);
/* The CPU models of the recording's SPE trace; NULL if there is none, or if the options ask for nothing of it. */
const struct spe_models *session_spe_models(const struct session *session);
struct object_store *session_objects(const struct session *session);
const struct tally *session_tally(const struct session *session);
/* A frame by its id, after the run. */
const struct frame *session_frame(const struct session *session, uint32_t id);
uint32_t session_frame_count(const struct session *session);
