/*
 * A recording's Arm SPE trace within a session. The sequencer decodes the queues, merges their records by time with
 * each other and with the file's, and finds their threads. Workers make the samples, and resolve each record once.
 */
#pragma once

#include "auxtrace/spe/queue.h"
#include "auxtrace/spe/synthesis.h"
#include "engine/order.h"
#include "file/counter_clock.h"
#include "resolve/resolver.h"

enum { MAX_TRACE_QUEUES = 16384, TRACE_GROUP_SIZE = MAX_RESOLVED_TOGETHER };

/* Which thread runs on a CPU, by its switch records or context packets. Both are -1 if that is unknown. */
struct running {
	int32_t pid, tid;
};

struct trace_queue {
	struct spe_queue spe; /* first, as the heap points here */
	struct spe_model model;
	struct running *running; /* on its CPU, or `own` */
	struct running own;
	uint64_t skipped; /* records since the last one used */
};

/* A record on its way to a worker. */
struct trace_entry {
	struct spe_record record;
	const struct task *task;
	const struct space *space;
	int32_t cpu;
	uint16_t events; /* a bit for each enum spe_event */
	struct spe_model model;
};

struct trace {
	struct recording *recording;
	const struct itrace *itrace;
	bool present;  /* an AUXTRACE_INFO record has announced an SPE trace */
	bool unwanted; /* the consumer shows or counts the file's own records */
	struct spe_models models;
	struct counter_clock clock; /* its multiplier is 0 if there is none */
	struct spe_synthesis synthesis;
	bool records_have_time; /* the file's */
	bool timed;		/* they have, and the clock relates the trace to them */

	VEC(struct trace_queue *) queues; /* by rising index */
	struct table buffers_found;	  /* ahead of the reader, by offset */
	bool all_found;
	bool new_buffers;
	int spool_fd; /* 0 until it is needed */
	uint64_t spool_size;

	struct spe_heap heap;
	struct table running_by_cpu;
	bool saw_context, saw_switch;
	struct trace_entry group[TRACE_GROUP_SIZE];
	uint32_t group_size;

	uint64_t records_by_events[SPE_ALL_EVENTS + 1];
	uint64_t aux_records, truncated, gapped, collided;
	struct arena arena;
};

struct sequencer;

/* trace.c: finds the trace and adds its events, as far as can be seen before the run. `trace` is zeroed. */
MUST_CHECK enum sift_status trace_open(struct trace *trace, struct recording *recording, const struct itrace *itrace,
				       struct sift_error *err);
void trace_free(struct trace *trace);
/* For each of the recorder's own records, as it is read. */
MUST_CHECK enum sift_status trace_take_tool_record(struct sequencer *sequencer, const struct record *record,
						   struct sift_error *err);
/* NULL when memory runs out. */
struct running *trace_running_on(struct trace *trace, int32_t cpu);
/* Tells the user what the trace lacked. */
void trace_add_notes(const struct trace *trace);

/* trace_samples.c: before a kernel record takes effect, delivers the trace up to its time. */
MUST_CHECK enum sift_status trace_reach(struct sequencer *sequencer, const struct timed_record *timed,
					struct sift_error *err);
/* After the last record. */
MUST_CHECK enum sift_status trace_finish(struct sequencer *sequencer, struct sift_error *err);

static inline bool trace_is_asked_for(const struct trace *trace)
{
	return trace->present && trace->itrace->omitted != SPE_ALL_EVENTS;
}

static inline bool trace_yields_samples(const struct trace *trace)
{
	return trace_is_asked_for(trace) && !trace->unwanted;
}

/*
 * A buffer may come long after the records around its samples. Unless all have been found ahead, as in a pipe they
 * cannot be, those records must wait for the end.
 */
static inline bool trace_holds_records_back(const struct trace *trace)
{
	return trace_yields_samples(trace) && trace->timed && !trace->all_found;
}
