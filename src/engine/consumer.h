/* What a command gives the engine to see samples and records with, and what the engine counts for it. */
#pragma once

#include "base/ordered_text.h"
#include "resolve/visit.h"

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
	/* Its result depends on the order only through visit.sequence, so a worker need not sort the samples. */
	bool any_order;
	bool without_symbols;  /* frames need no symbols, so none are read and none are missed */
	bool ignores_filtered; /* a filtered sample need have no frame, which saves reading its binary */
	/* `record` also gets each SAMPLE record, before the samples that it yields. Those then have no frame. */
	bool raw_samples;
	bool without_sample_records; /* with that: `record` has no use for them, and may be spared */
	/* In a wall-clock profile it gets the samples of the CPU as they were recorded, beside their stretches. */
	bool keeps_cpu_samples;

	/*
	 * Runs on the caller's thread just before `sample`, in delivery order, for what depends on earlier samples.
	 * The result becomes visit.carry. It costs a second parse that no worker shares, so set it only when needed.
	 */
	uint64_t (*preview)(void *context, const struct event *event, const struct sample *sample);
	void *preview_context;
	/*
	 * The cheap kind, for what depends only on the kernel's other records. It gets each of those on the caller's
	 * thread, in order, and may change the visit.carry of the samples that follow. That starts as 0.
	 */
	enum sift_status (*follow)(void *context, const struct event *event, const struct record *record,
				   uint64_t *carry, struct sift_error *err);
	void *follow_context;

	/* May get the frames of a worker's next samples, so that it can fetch what it keeps for them in one go. */
	void (*prefetch)(void *state, const struct frame *const *frames, size_t count);

	/*
	 * Called on the caller's thread whenever a live source has nothing more for now. No worker is at work, so it
	 * may take a snapshot of the states.
	 */
	enum sift_status (*pause)(void *context, struct sift_error *err);
	void *pause_context;
	bool pauses_every_round; /* even if more is waiting */

	struct out *output;
	/* In place of an output, for a consumer that must see samples in order of time: gets what the workers wrote, in
	 * order and in whole batches, on any one thread at a time. */
	text_sink *take;
	void *take_context;
};

static inline void *consumer_state(const struct consumer *consumer, size_t worker)
{
	return consumer && consumer->states ? (uint8_t *)consumer->states + worker * consumer->state_size : NULL;
}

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

/* A `pause` for the struct out in its context, as someone may be watching the text of a live recording. */
static inline enum sift_status flush_output(void *out, struct sift_error *err)
{
	return out_flush(out, err);
}
