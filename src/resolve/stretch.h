/*
 * In a wall-clock profile a sample stands for a stretch of a thread's life, which ends at the sample's time and is as
 * long as its period. A thread's stretches come in order, and leave no gap.
 */
#pragma once

#include "file/event.h"
#include "machine/history.h"

enum run_state {
	STATE_RUNNING,
	STATE_RUNNABLE, /* it waits for a CPU */
	STATE_BLOCKED,
	STATE_UNKNOWN, /* records were lost */
	STATE_COUNT,
	STATE_ENDED = STATE_COUNT,
};

/* The two events of a wall-clock profile, as event.wall_clock gives them. */
enum { EVENT_OF_STRETCHES = 1, EVENT_OF_WAKE_UPS };

/*
 * If a blocked stretch was ended by a recorded wake-up, a sample of EVENT_OF_WAKE_UPS comes just before it, on the same
 * worker. That has the same stretch, time and period, but the waker's task and stack.
 */
struct stretch {
	uint8_t state, next_state;  /* enum run_state */
	bool sampled;		    /* it is running, and ends at a recorded sample of the CPU */
	bool uninterruptible;	    /* it is running, and the next is blocked in state D */
	bool by_interrupt;	    /* which woke it; the waker only happened to run */
	const struct task *task;    /* whose life it is of */
	const struct task *waker;   /* or the thread that held the lock that it was seen to wait for; or NULL */
	const struct event *source; /* that recorded the stack, or NULL */
	uint32_t hidden_frames;	    /* the innermost ones, which are the scheduler's own */
};

static inline const char *run_state_name(enum run_state state)
{
	static const char *const names[] = { "running", "runnable", "blocked", "unknown" };
	return NAME_AT(names, state, "");
}
