/* A recording's hardware trace within a session: its decoder, its clock, and the buffers of each CPU or thread. */
#pragma once

#include "auxtrace/flow/sections.h"
#include "auxtrace/queue.h"
#include "file/counter_clock.h"

enum { MAX_TRACE_QUEUES = 16384 };

/* Which thread runs on a CPU, by its switch records or the trace itself. Both are -1 if that is unknown. */
struct running {
	int32_t pid, tid;
};

struct trace_queue {
	struct aux_queue aux;	 /* first, as the heap points here */
	struct running *running; /* on its CPU, or `own` */
	struct running own;
	uint64_t skipped; /* records since the last one used */
};

struct auxtrace {
	struct recording *recording;
	const struct itrace *itrace;
	struct pool *pool;		   /* during the run */
	const struct aux_decoder *decoder; /* once an AUXTRACE_INFO record has announced a trace that we can decode */
	void *trace;			   /* the decoder's */
	struct flow_trace flow;		   /* in their place, for an instruction trace */
	flow_plan plan;			   /* its buffers, by rising index */
	bool unwanted;			   /* the consumer shows or counts the file's own records */
	struct counter_clock clock;	   /* its multiplier is 0 if there is none */
	bool records_have_time;		   /* the file's */
	bool timed;			   /* they have, and the clock relates the trace to them */

	VEC(struct trace_queue *) queues; /* by rising index */
	struct table buffers_found;	  /* ahead of the reader, by offset */
	bool all_found;
	bool new_buffers;
	int spool_fd; /* 0 until it is needed */
	uint64_t spool_size;

	struct table running_by_cpu;
	bool saw_context, saw_switch;
	uint64_t aux_records, truncated, gapped, collided;
	struct arena arena;
};

/* Finds the trace and adds its events, as far as can be seen before the run. `aux` is zeroed. */
MUST_CHECK enum sift_status auxtrace_open(struct auxtrace *aux, struct recording *recording,
					  const struct itrace *itrace, struct sift_error *err);
void auxtrace_free(struct auxtrace *aux);
/* Whether taking this record will add events. */
bool auxtrace_is_announced_by(const struct auxtrace *aux, const struct record *record);
/* For each of the recorder's own records, as it is read. */
MUST_CHECK enum sift_status auxtrace_take_tool_record(struct auxtrace *aux, const struct record *record,
						      struct sift_error *err);
/* NULL when memory runs out. */
struct running *auxtrace_running_on(struct auxtrace *aux, int32_t cpu);
/* False unless the record says which thread its CPU runs from now on. */
bool find_next_thread(const struct record *record, const struct sample *trailer, struct running *next);
/* Tells the user what the trace lacked. */
MUST_CHECK enum sift_status auxtrace_add_notes(const struct auxtrace *aux, struct sift_error *err);

static inline bool auxtrace_is_open(const struct auxtrace *aux)
{
	return aux->decoder || aux->flow.decoder;
}

static inline bool auxtrace_is_asked_for(const struct auxtrace *aux)
{
	if (aux->flow.decoder)
		return !aux->itrace->chosen || aux->itrace->letters;
	return aux->decoder && aux->itrace->omitted != SPE_ALL_EVENTS;
}

static inline bool auxtrace_yields_samples(const struct auxtrace *aux)
{
	return auxtrace_is_asked_for(aux) && !aux->unwanted;
}

/*
 * A buffer may come long after the records around its samples. Unless all have been found ahead, as in a pipe they
 * cannot be, those records must wait for the end.
 */
static inline bool auxtrace_holds_records_back(const struct auxtrace *aux)
{
	return auxtrace_yields_samples(aux) && aux->timed && !aux->all_found;
}
