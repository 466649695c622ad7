/* The workers' part of the lock commands: each sample of a lock tracepoint becomes a step, with its names found. */
#pragma once

#include "analysis/hindsight.h"
#include "engine/session.h"

enum lock_step_kind {
	WAIT_BEGINS, /* lock:contention_begin */
	WAIT_ENDS,
	LOCK_WANTED, /* lockdep's lock:lock_acquire */
	LOCK_CONTENDED,
	LOCK_ACQUIRED,
	LOCK_RELEASED,
};

enum lock_grouping { BY_CALLER, BY_THREAD, BY_LOCK };

struct lock_options {
	enum lock_grouping grouping;
	bool lockdep;	     /* read its events in place of the contention events */
	uint32_t stack_skip; /* frames that cannot be the caller */

	/* A wait must pass each filter that is not empty. */
	uint64_t types; /* see lock_types_named() */
	VEC(uint64_t) addresses;
	VEC(const char *) lock_names; /* one filter with the addresses */
	VEC(const char *) functions;  /* parts of names in the stack */
};

struct lock_step {
	uint64_t time, address;
	const struct task *task;
	const struct frame *caller; /* or NULL */
	uint32_t depth;		    /* of its stack */
	uint32_t flags;
	int32_t cpu;
	enum lock_step_kind kind;
	bool chosen;
	bool skipped_caller; /* stack_skip passed over a function that is not of the locking code */
	/* What follows the skipped frames, without the locking code. After it comes the lock's name, with a NUL. */
	struct stack_entry stack[];
};

static inline const char *lock_step_name(const struct lock_step *step)
{
	return (const char *)(step->stack + step->depth);
}

bool has_contention_events(const struct recording *recording);
bool has_lockdep_events(const struct recording *recording);

/* Runs the session, and has every step followed. */
MUST_CHECK enum sift_status read_lock_steps(const struct lock_options *options, const struct recording *recording,
					    struct session *session, struct hindsight *hindsight,
					    struct sift_error *err);
