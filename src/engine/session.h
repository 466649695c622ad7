/*
 * The engine behind every command. Workers scan the recording in segments. The calling thread puts blocks of records in
 * perf's order and applies the few that change threads and maps. Workers parse and resolve each sample and show it to a
 * consumer, which counts into private tables or writes text. Text comes out in order, whatever the number of threads.
 */
#pragma once

#include "auxtrace/flow/sections.h"
#include "auxtrace/itrace.h"
#include "auxtrace/spe/info.h"
#include "base/timings.h"
#include "engine/consumer.h"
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
	size_t order_memory;	  /* for records that wait for their turn; 0 for the usual */
	bool file_order;	  /* do not sort by time */
	bool keep_exited;	  /* a thread keeps its name and maps after its EXIT record, as in `report` */
	bool keep_deferred_apart; /* do not join deferred call chains to their samples */
	bool wall_clock;	  /* samples of the CPU and the scheduler become stretches: see resolve/stretch.h */
	bool keeps_recorded;	  /* with that: they are also shown as they were recorded */
	bool stitch_calls;	  /* --stitch-lbr: see engine/stitcher.h */
	bool notes_idleness;	  /* warn if the sampled threads mostly waited */

	/* Called now and then on the caller's thread; `total` is 0 for a pipe. Giving false cancels the run. */
	bool (*progress)(void *context, uint64_t bytes_done, uint64_t total);
	void *progress_context;
	struct timings *timings; /* or NULL */
};

struct session;

/*
 * The recording and the options' texts must outlive the session. Warnings go to the recording's notes. The events of
 * an SPE trace are added to the recording here.
 */
MUST_CHECK enum sift_status session_new(struct recording *recording, const struct session_options *options,
					struct session **made, struct sift_error *err);
/* Keeps what has been worked out about the binaries, if the options name a place. `session` may be NULL. */
void session_save_indexes(struct session *session);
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
/* The recording's instruction trace; NULL if there is none, or if the options ask for nothing of it. */
const struct flow_trace *session_flow_trace(const struct session *session);
struct object_store *session_objects(const struct session *session);
/* After the run: the threads and maps as the records have left them. */
struct machine *session_machine(struct session *session);
const struct tally *session_tally(const struct session *session);
/* After the run: whether --symbols has let no function pass by a shorter form of its name. */
bool session_symbols_matched_as_typed(const struct session *session);
/* A frame by its id, after the run. */
const struct frame *session_frame(const struct session *session, uint32_t id);
uint32_t session_frame_count(const struct session *session);
