/*
 * The calls of an instruction trace, exactly: each thread's open functions, followed through its passages in order.
 *
 * A call ends with the return to its address. A jump to a function's first byte is a call that ends with its caller's,
 * as in a tail call or a PLT. A jump into an open function ends the calls within it, as longjmp() and exceptions do.
 * Nothing is assumed across a gap: open calls end where the thread was last seen, and a function that it is then found
 * in is open from there on. Such calls are partial, so what is summed for them is a lower bound.
 */
#pragma once

#include "analysis/calls/steps.h"
#include "base/table.h"
#include "engine/session.h"

struct call_cost {
	uint64_t instructions;
	uint64_t time;	  /* in nanoseconds, while the thread was traced */
	uint64_t elapsed; /* with the rest: its waits, and code that is not traced */
};

/* Code without a symbol is a function for each address that is called, and one more for the rest of its binary. */
struct called_function {
	const struct frame *frame; /* somewhere in it */
	bool is_rest;
	uint64_t calls;		     /* whose start the trace shows */
	uint64_t partial;	     /* calls whose start or end it does not show */
	struct call_cost total, own; /* a recursion is in the total once */
	uint64_t longest;	     /* elapsed, of the calls that are not partial */
};

/* A thread's calls nest, and their times do not fall. Without time in the trace, these count its instructions. */
struct call_edge {
	const struct task *task;
	const struct called_function *function;
	uint64_t time;
	bool begins, is_seen; /* if it is not seen, the true edge lies further out */
};

/* Zeroed, it is at the start. It points into the session. */
struct call_profile {
	bool (*listener)(void *context, const struct call_edge *edge); /* or NULL; false when memory runs out */
	void *listener_context;

	/* After call_profile_finish(). The functions pass the filters, and those with the greatest total come first. */
	VEC(struct called_function) functions;
	struct call_cost whole;
	uint64_t gaps; /* at which calls were open */
	bool timed;

	struct table threads_by_id, tallies_by_function;
	VEC(struct calling_thread *) threads;
	VEC(struct call_tally *) tallies;
	struct arena arena;
	bool out_of_memory;
};

/* For a consumer that does other work in the same pass. These give false when memory runs out. */
MUST_CHECK bool call_profile_take(struct call_profile *calls, const struct call_steps *steps);
MUST_CHECK bool call_profile_finish(struct call_profile *calls);

/* Runs a session whose itrace options ask for passages, and finishes. */
MUST_CHECK enum sift_status call_profile_collect(struct call_profile *calls, struct session *session,
						 struct sift_error *err);
void call_profile_free(struct call_profile *calls);

/* Its name for a timeline, in valid UTF-8: without a symbol, its binary and address. */
void print_called_function(struct out *out, const struct called_function *function);
