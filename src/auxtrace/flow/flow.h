/*
 * What an instruction trace says, whatever hardware wrote it: runs of instructions that were executed one after the
 * other, and marks between them for all else. A decoder writes these and knows nothing of samples, threads or maps.
 */
#pragma once

#include "arch/disassembler.h"
#include "base/vec.h"
#include "file/traced.h"

/*
 * A profile needs few of the runs, and so does a list of calls. Where the writer `may_fold`, a decoder may sum up those
 * that are far from a sample. A run with this flag counts instructions that need not be its own. Unless calls are
 * among the `sampled_branches`, those that have returned may be left out.
 */
enum { FLOW_FOLDED = 1 << 15 };
enum { FLOW_MOST_RUN_SIZE = UINT16_MAX };

/*
 * Instructions at rising addresses, of which only the last may branch. `flags` tell how it ends:
 *
 *   TRACED_BRANCH and its kind           the last instruction went to `target`
 *   TRACED_CONDITIONAL alone             it is a branch that was not taken
 *   0                                    it is no branch: a mark follows, or a branch that no instruction made
 *
 * A run without instructions is such a branch, from `start`: an interrupt, or where tracing begins (TRACED_BEGIN, from
 * address 0) or ends (TRACED_END, to address 0 unless the target is known). TRACED_END alone ends a CoreSight
 * trace without a branch.
 */
struct flow_run {
	uint64_t start, target;
	uint16_t size, instructions;
	uint8_t last_size; /* may be 0 if that is no branch */
	uint8_t set;	   /* enum instruction_set */
	uint16_t flags;	   /* TRACED_* */
};

static inline uint64_t flow_run_end(const struct flow_run *run)
{
	return run->start + run->size;
}

/* Of its last instruction, which is where a branch is from. */
static inline uint64_t flow_run_last(const struct flow_run *run)
{
	return flow_run_end(run) - run->last_size;
}

/* Why part of the flow is unknown. The numbers are the codes of perf's AUXTRACE_ERROR records. */
enum flow_gap {
	GAP_NONE, /* a binary is missing, but no flow is lost for it */
	GAP_BAD_PACKET = 3,
	GAP_NO_CODE = 5,
	GAP_MISMATCH, /* the code cannot have made these packets */
	GAP_OVERFLOW,
	GAP_LOST_DATA,
	GAP_ENDLESS_LOOP = 10,
	GAP_CAUSES,
};

/* The events that samples are made of, in the order in which perf lists them. */
enum flow_event {
	FLOW_BRANCHES,
	FLOW_INSTRUCTIONS,
	FLOW_CYCLES,
	FLOW_TRANSACTIONS,
	FLOW_PTWRITE,
	FLOW_CBR,
	FLOW_PSB,
	FLOW_MWAIT,
	FLOW_PWRE,
	FLOW_EXSTOP,
	FLOW_PWRX,
	FLOW_EVENT_COUNT,
};

enum flow_mark_kind {
	MARK_TIME,
	MARK_HORIZON, /* `payload` is the time at which the runs that follow will have ended; `ip` of them are past */
	MARK_THREAD,  /* `payload` holds pid and tid, and `ip` the view's epoch */

	MARK_GAP,   /* `detail` is an enum flow_gap, and `payload` stands for the binary that is missing, if one is */
	MARK_EVENT, /* `detail` is an enum flow_event, from FLOW_TRANSACTIONS on */
};

/* Its time and cycles hold from here on. */
struct flow_mark {
	uint64_t time;	 /* by the trace's counter; 0 if unknown */
	uint64_t cycles; /* since the section began */
	uint64_t ip;
	uint64_t payload; /* with `flags`, an event's raw data; a transaction has its target and TRACED_* there */
	uint32_t flags;
	uint32_t runs_before;
	uint8_t kind, detail;
};

struct flow_page {
	VEC(struct flow_run) runs;
	VEC(struct flow_mark) marks;
};

/* Whose code is running. Apart from the thread it is the engine's own. */
struct flow_view {
	int32_t pid, tid;
	uint64_t epoch;
	uint64_t until;			       /* the time at which it may change */
	const void *user_space, *kernel_space; /* equal pointers mean equal maps */
};

/* Machine code from some address on. The bytes stay where they are for the whole run. */
struct flow_code {
	struct span bytes; /* empty if the binary is missing */
	bool changes;	   /* at another time the address may hold other code */
};

struct flow_writer;

/* What the engine knows of the recorded machine. It answers for one worker. */
struct flow_world {
	/* Sets the writer's view by its time, its CPU and its `traced_tid`. */
	void (*find_view)(struct flow_world *world, struct flow_writer *writer);
	struct flow_code (*find_code)(struct flow_world *world, const struct flow_writer *writer, uint64_t address);
	const void *missing; /* the binary that find_code() has just failed to read; NULL if it found no map */
	void *workspace;     /* the decoder's, for what one thread keeps between sections; at first NULL */
};

/* A decoder may read all of this, and changes it by the calls below. */
struct flow_writer {
	struct flow_page page;
	size_t room; /* runs and marks at which the page is full */
	struct flow_world *world;
	struct flow_view view;
	int32_t cpu, tid;   /* of the stream, or -1 */
	int32_t traced_tid; /* as the trace has last said, or -1 */
	uint64_t time, cycles;
	uint64_t sampling_ticks;   /* between instruction samples, a power of two; 0 unless they go by time */
	uint32_t sampled_branches; /* TRACED_*: a run with any of these keeps its time, and the count up to it */
	bool may_fold;
	bool out_of_memory;
	struct flow_run spare; /* written to then */
};

/* A full page still takes more, but the decoder should return soon. */
static inline bool flow_is_full(const struct flow_writer *writer)
{
	return writer->page.runs.count + writer->page.marks.count >= writer->room || writer->out_of_memory;
}

/* The place for the next run, to be filled in. */
static inline struct flow_run *flow_new_run(struct flow_writer *writer)
{
	if (LIKELY(vec_reserve(&writer->page.runs, writer->page.runs.count + 1)))
		return &writer->page.runs.items[writer->page.runs.count++];
	writer->out_of_memory = true;
	return &writer->spare;
}

static inline void flow_add_run(struct flow_writer *writer, struct flow_run run)
{
	*flow_new_run(writer) = run;
}

/* These hold for the runs that follow. A new time may bring another thread and other maps. */
void flow_set_time(struct flow_writer *writer, uint64_t time, uint64_t cycles);
/* For a trace that names its threads. It then overrules the recording's switch records. */
void flow_set_thread(struct flow_writer *writer, int32_t tid);

/* Optional, for a decoder that reads a time before it walks the code that leads there. It places samples by time. */
void flow_expect_time(struct flow_writer *writer, uint64_t time, uint64_t instructions_since);
void flow_add_gap(struct flow_writer *writer, enum flow_gap cause, uint64_t ip);
void flow_add_event(struct flow_writer *writer, enum flow_event event, uint64_t ip, uint32_t flags, uint64_t payload);

/* In the maps of the current thread and time. This is slow, so a decoder keeps what it makes of the bytes. */
static inline struct flow_code flow_find_code(const struct flow_writer *writer, uint64_t address)
{
	return writer->world->find_code(writer->world, writer, address);
}

/* perf's words for it. */
const char *flow_gap_text(enum flow_gap cause);
