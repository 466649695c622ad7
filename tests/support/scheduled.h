/*
 * Scheduler traces from a script. Each line has a time in milliseconds after 1 s, a CPU, the running thread and a verb:
 *
 *	7 0 1 switch STATE NEXT [ITS_PRIORITY]   7 0 1 wake TID   7 0 1 migrate TID FROM TO
 *	7 0 1 ran NANOSECONDS                    7 0 1 fork TID   7 0 1 exit   7 0 1 lost COUNT
 *
 * Records name the threads 1 to 9 "t1" to "t9"; payloads call any other "raw". A thread's priority is 100 plus its id.
 * A switch's call stack is __schedule, schedule, then `even` or `odd` by the thread's id, then `entry`.
 */
#pragma once

#include "support/traced.h"

struct schedule_options {
	enum byte_order order;
	uint32_t cpus;		 /* 0 for 2 */
	const char *state_names; /* for __print_flags(); NULL for Linux 6's */
	int32_t namespace_shift; /* what payloads add to each id but 0 */
	bool stacks;
};

#define build_schedule(script, ...) schedule_from(script, (struct schedule_options){ __VA_ARGS__ })
struct builder *schedule_from(const char *script, struct schedule_options options);
/* The path of a file that names the functions of those stacks. */
const char *schedule_kallsyms(void);
