/*
 * Makes a wall-clock profile: it takes a recording's context switches, wake-ups and samples of the CPU from the
 * sequencer, and tells `lives` what they mean. Samples of other events go their usual way.
 */
#pragma once

#include "engine/lives.h"
#include "file/off_cpu.h"
#include "tracepoint/matcher.h"

struct cpu_sighting {
	uint64_t time; /* of its last record */
	int32_t tid;   /* that a tracepoint has put on it, or 0 */
};

struct wall_clock {
	struct recording *recording; /* NULL unless there is to be such a profile */
	struct wall_clock_events events;
	bool by_whole_waits, has_switch_records, keeps_cpu_samples, keeps_recorded;
	VEC(enum event_role) roles; /* by event index */
	struct trace_matcher matcher;
	struct lives lives;
	VEC(struct cpu_sighting) cpus;
	struct table inner_tids; /* of threads that were recorded in a pid namespace, by the ids that payloads have */
	uint64_t last_time;
};

/* `clock` is zeroed. This adds the profile's events to the recording, and fails if that cannot give one. */
MUST_CHECK enum sift_status wall_clock_open(struct wall_clock *clock, struct recording *recording,
					    struct sift_error *err);
void wall_clock_start(struct wall_clock *clock, struct batches *batches, bool keeps_recorded);
/* Any record, before it changes the machine. `taken` tells whether it is a sample that nothing else is to see. */
MUST_CHECK enum sift_status wall_clock_take(struct wall_clock *clock, const struct timed_record *timed, bool *taken,
					    struct sift_error *err);
MUST_CHECK enum sift_status wall_clock_finish(struct wall_clock *clock, struct sift_error *err);
void wall_clock_free(struct wall_clock *clock);
