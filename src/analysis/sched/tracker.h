/*
 * Follows each thread and CPU through the scheduler's events, for every `sched` command. A duration is known only if
 * both of its ends were recorded, in order, and no events that could lie between them were lost.
 *
 * Threads are told apart by the ids in the payloads, which are the kernel's own. Samples and records have those of the
 * recorder's PID namespace, so they name a thread only as long as the two agree, or through a switch, which has both.
 */
#pragma once

#include "analysis/sched/events.h"

#define UNKNOWN_TIME UINT64_MAX

static inline uint64_t known_or_zero(uint64_t time)
{
	return time == UNKNOWN_TIME ? 0 : time;
}

/* From leaving a CPU to getting one again. Each may be UNKNOWN_TIME. */
struct sched_wait {
	uint64_t total;
	uint64_t delay;		   /* the part in which it could have run */
	uint64_t before_migration; /* the part of that before it last moved to another CPU's queue */
	char state;
};

enum sched_phase { PHASE_UNSEEN, PHASE_RUNNING, PHASE_ASLEEP, PHASE_READY };

/* What each event touches comes first. */
struct sched_thread {
	uint32_t index;	  /* dense, for the tables of an analysis */
	uint32_t renames; /* rises whenever its name or its ids may have changed */
	int32_t id;	  /* the kernel's; 0 for a CPU's idle thread */
	int32_t pid, tid; /* as samples have them; the pid may be -1 */
	uint8_t phase;
	bool named_by_record;
	bool was_active; /* any of the scheduler's events has been about it */
	char left_as;
	uint64_t phase_start, left_at, migrated_at;
	struct sched_wait wait; /* before its latest run */

	int32_t parent; /* -1 if unknown */
	const char *name;
	char comm[SCHED_COMM_SIZE];
};

struct sched_cpu {
	struct sched_thread *idle;
	struct sched_thread *running; /* NULL before its first switch */
	uint64_t since;		      /* its last switch; UNKNOWN_TIME if events were lost after that */
	int32_t priority;	      /* with which that thread started */
	bool was_busy;
};

enum { RECENT_SCHED_THREADS = 4096 };

struct sched_tracker {
	VEC(struct sched_thread *) threads; /* by index */
	VEC(struct sched_cpu) cpus;
	uint32_t online_cpus; /* by the header */
	uint64_t switches, wakeups;
	uint64_t broken_switches; /* that stop another thread than the last one started */

	struct table by_id;
	struct sched_thread *recent[RECENT_SCHED_THREADS]; /* of those, by the low bits of the id */
	struct table by_local_id; /* what records tell of, once they are known to be of another namespace */
	bool in_namespace, has_waking;
	uint64_t latest, lost_until;
	struct arena arena;
};

/* An event with what it means. Records of names and forks give none. */
struct sched_step {
	const struct sched_event *event;
	const struct sched_thread *subject; /* NULL for lost events */

	/* Of a switch. */
	const struct sched_thread *next;
	uint64_t run_start;	/* of the subject, or UNKNOWN_TIME */
	struct sched_wait wait; /* of the subject, before that run */
	int32_t priority;	/* at its start, if that is known; else at its end */
};

typedef enum sift_status sched_step_handler(void *context, const struct sched_step *step, struct sift_error *err);

/* `tracker` is zeroed. It fails if the recording has no switch. */
MUST_CHECK enum sift_status sched_track(struct sched_tracker *tracker, const struct sched_source *source,
					sched_step_handler *handle, void *context, struct sift_error *err);
void sched_tracker_free(struct sched_tracker *tracker);

/* By the id that samples have for it; or NULL. */
const struct sched_thread *sched_thread_of_task(const struct sched_tracker *tracker, const struct task *task);
