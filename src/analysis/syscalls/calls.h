/*
 * Pairs each thread's entries into system calls with its exits. Workers read the payloads, and one thread follows the
 * calls in order of time. A call has a duration only if both its ends were recorded with no loss between them.
 */
#pragma once

#include "analysis/syscalls/steps.h"
#include "analysis/syscalls/totals.h"
#include "engine/session.h"

/* One distinct call of one ABI. */
struct known_call {
	struct syscall syscall;
	uint32_t id;	  /* dense */
	uint32_t name_id; /* the same for 32-bit and 64-bit tasks */
	bool chosen;
};

struct calling_thread {
	const struct task *task; /* as it is now */
	bool exited;
	uint64_t events, major_faults, minor_faults;
	struct call_totals totals;

	/* The call that it is in. */
	const struct known_call *call; /* or NULL */
	uint64_t entry_time, entry_era;
	uint64_t arguments[MOST_ARGUMENTS];
	int32_t entry_cpu;
};

struct call_exit {
	const struct known_call *call;
	bool timed; /* the thread's entry is that of this call */
	uint64_t duration;
	int64_t result;
	uint32_t error; /* or 0 */
	int32_t cpu;
	struct stack stack;
};

/* False means that memory ran out. */
struct call_listener {
	void *context;
	struct out *output;		 /* flushed after each batch, so that a closed pipe ends the run */
	void (*entering)(void *context); /* before any thread's entry replaces its last one */
	bool (*entered)(void *context, const struct calling_thread *thread);
	bool (*left)(void *context, const struct calling_thread *thread, const struct call_exit *exit);
	bool (*faulted)(void *context, const struct calling_thread *thread, const struct page_fault *fault);
};

struct calls {
	struct call_options options;
	const struct recording *recording;
	const struct call_listener *listener;

	VEC(struct calling_thread *) threads; /* in order of appearance; some have no events */
	struct call_totals all;
	uint64_t events, start_time;
	uint64_t untimed;

	struct table by_thread, by_tid, by_number;
	struct table narrow_processes; /* by pid */
	struct hindsight hindsight;
	struct interner names;
	struct arena arena;
};

/* Runs the session. `calls` is zeroed but for its options; `listener` may be NULL. */
MUST_CHECK enum sift_status calls_follow(struct calls *calls, const struct recording *recording,
					 struct session *session, const struct call_listener *listener,
					 struct sift_error *err);
/* The thread that has this tid now, or NULL. */
const struct calling_thread *calls_living_thread(const struct calls *calls, int64_t tid);
void calls_free(struct calls *calls);
