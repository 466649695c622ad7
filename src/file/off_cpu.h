/* What each event of a recording tells of its threads' time, on and off the CPU. */
#pragma once

#include "file/recording.h"

/*
 * The recorder's own samples of threads that it found blocked. They have the stack pointer, the program counter and the
 * stack; their raw data is the tid that holds the mutex which the thread waits for, or 0. One without a stack marks the
 * end of the recording.
 */
#define BLOCKED_THREAD_EVENT "blocked-thread"

enum event_role {
	ROLE_NONE,
	ROLE_CPU,	 /* samples running threads */
	ROLE_SWITCH,	 /* a sample as a thread leaves its CPU */
	ROLE_TRACEPOINT, /* whose format must tell */
	ROLE_BLOCKED,	 /* BLOCKED_THREAD_EVENT */
	ROLE_WHOLE_WAIT, /* perf's own --off-cpu: the period is how long the thread waited */
};

enum event_role role_of_event(const struct recording *recording, const struct event *event);
/* The CPU time that a sample of ROLE_CPU stands for, in nanoseconds; 0 if that cannot be told. */
uint64_t cpu_time_of_sample(const struct attr *attr, uint64_t period);
bool has_switch_records(const struct recording *recording);

/* Whether its periods are nanoseconds. */
static inline bool event_counts_time(const struct event *event)
{
	return event->off_cpu || attr_is_clock(&event->attr);
}

enum off_cpu_kind {
	OFF_CPU_NONE,
	OFF_CPU_POSSIBLE, /* it has context switches, for whatever purpose */
	OFF_CPU_BY_PERF,
	OFF_CPU_TRACED, /* by `perfsift record --off-cpu` or `simpleperf record --trace-offcpu` */
};

enum off_cpu_kind off_cpu_kind_of(const struct recording *recording);
