/*
 * From runs to samples: the one step that needs a trace in its order, as periods, call stacks and counts go on from
 * section to section. It only notes what each sample is of. Workers find addresses and names, and show them.
 */
#pragma once

#include "auxtrace/flow/passage.h"
#include "auxtrace/flow/settings.h"
#include "auxtrace/flow/thread.h"

/* What few samples have. */
struct flow_extras {
	const uint64_t *callers, *branches; /* innermost and newest first */
	uint32_t caller_count, branch_count;
	uint64_t ipc_instructions, ipc_cycles;
	const struct traced_call *ended;
	const struct flow_passage *passage;
	uint32_t raw_flags;
	uint64_t raw_payload;
};

struct flow_sample {
	const void *place; /* its lane's */
	uint64_t ip, addr, period;
	struct traced_progress progress;
	const struct flow_extras *extras; /* or NULL */
	uint32_t depth;
	uint16_t flags;
	uint16_t steps; /* it is of the instruction that comes so many after `ip` */
	uint8_t event, set;
	uint8_t size; /* 0 if there is no instruction, or for one that has yet to be measured */
};

struct flow_counts {
	uint64_t instructions, cycles;
};

/* What goes on within one stream. Zeroed but for its first two members, it is at the start. */
struct flow_lane {
	const void *place; /* the engine's: whose samples these are */
	struct flow_thread *thread;
	uint64_t time; /* in nanoseconds; 0 if there is none */
	struct flow_counts done;
	uint64_t section_cycles;
	uint64_t counted_at; /* the instructions that were done when the cycles last changed */
	struct flow_counts sampled, ipc_shown[FLOW_CYCLES + 1];

	uint64_t next_sample; /* the instruction with this number is one; 0 until that is settled */
	uint64_t horizon, horizon_instructions, period_start;
	bool has_horizons, keeps_pace;

	const struct flow_thread *running; /* that of the last passage, unless tracing ended there */
	uint64_t passage_time;

	uint32_t bus_ratio;
	bool lost; /* since a gap */
};

struct flow_synthesis {
	const struct flow_settings *settings;
	struct arena *arena; /* for extras */
	VEC(struct flow_sample) samples;
	size_t weight;	  /* entries in them: one each, and those of their stacks */
	uint64_t skipped; /* samples so far */
	bool out_of_memory;
};

/* Stops early once the samples weigh `limit`, and gives how many runs it has taken. */
size_t synthesize_runs(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_run *runs,
		       size_t count, size_t limit);
/* For every mark. The lane has the thread of the runs before it. */
void synthesize_mark(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_mark *mark);

/* Sets the callers and the branches, as far as they are asked for. */
void synthesize_stacks(struct flow_synthesis *synthesis, const struct flow_thread *thread, struct flow_extras *extras);
