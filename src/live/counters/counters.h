/*
 * The plan's events, opened for each task and CPU. Those of one slot write to one ring. A slot is a CPU, by its index
 * in the plan, or else a task.
 */
#pragma once

#include "file/write/encode.h"
#include "live/counters/ring.h"
#include "live/events/plan.h"

struct counter {
	int fd;
	uint32_t event;
	uint32_t slot;
	uint64_t id;
};

struct counters {
	struct plan *plan;
	VEC(struct counter) list;
	VEC(struct ring) rings;	      /* by slot */
	VEC(struct ring) overwritten; /* likewise, for the events of --overwrite */
	VEC(uint64_t) listed_ids;     /* by event: one that the header has, which stands in for those of a late CPU */
};

/* Opens them disabled, and relaxes the plan where the kernel asks for that. Traced events are only tried. */
MUST_CHECK enum sift_status counters_open(struct counters *counters, int32_t command_pid, struct sift_error *err);
/* The same for a CPU that was offline, once the header is written. It takes the place of any earlier counters there. */
MUST_CHECK enum sift_status counters_add_cpu(struct counters *counters, int32_t cpu, int32_t command_pid,
					     struct sift_error *err);
void counters_close(struct counters *counters);
/* Moves a CPU's waiting records into `records`, which is empty. */
void counters_take(struct counters *counters, uint32_t slot, struct out *records);
/* The same for the events of --overwrite: the latest that fit, and none twice. */
void counters_take_overwritten(struct counters *counters, uint32_t slot, struct out *records);
void counters_enable_trace(const struct counters *counters, uint32_t slot, bool enabled);
/* The tracker runs on while the others pause. */
void counters_track(const struct counters *counters, bool enabled);
void counters_enable(const struct counters *counters, bool enabled);

struct counter_value {
	uint64_t count, enabled, running; /* the times are in nanoseconds */
};

/* Of a plan that counts. */
struct counter_value counter_value(const struct counters *counters, const struct counter *counter);

/* The kernel's id of an open event, or 0. */
uint64_t counter_id(int fd, uint64_t read_format);
/* Writes a LOST_SAMPLES record for each counter that lost some, and gives their sum. */
uint64_t counters_pack_losses(const struct counters *counters, struct packer *records);

/* The attr with which the tracer opens a traced event on one thread. */
struct attr attr_for_tracer(struct attr attr);
