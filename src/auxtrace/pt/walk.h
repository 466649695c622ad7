/*
 * Follows the code from one packet to the next. The trace says nothing of a branch whose target the code gives, so the
 * walk goes on by itself until it meets one that the packet must be about, and writes a run for each block.
 */
#pragma once

#include "auxtrace/pt/blocks.h"
#include "auxtrace/pt/clock.h"

/* So many calls the CPU remembers, and a return to the latest is then a single bit. */
enum { RETURN_STACK_SIZE = 64 };

struct pt_walk {
	struct flow_writer *writer;
	struct pt_blocks *blocks;
	struct pt_clock clock;
	uint64_t ip;
	struct pt_block *block; /* at `ip`, or NULL if it has yet to be found */
	struct pt_block **link; /* where to note it then, if its code is at `linked_code`; or NULL */
	uintptr_t linked_code;
	enum instruction_set set;
	uint16_t lasting_flags; /* TRACED_IN_TRANSACTION */
	uint64_t instructions;	/* since the time last changed */

	struct pt_call {
		uint64_t return_address;
		struct pt_block *block; /* that made it, or NULL */
	} calls[RETURN_STACK_SIZE];
	uint64_t call_top; /* a ring; of another width than the count, or the compiler loads both at once and stalls */
	uint32_t call_count;
};

/* The last `count` bits, the first highest. */
struct pt_outcomes {
	uint64_t bits;
	uint32_t count;
};

static inline void push_call(struct pt_walk *walk, struct pt_block *block, uint64_t return_address)
{
	walk->calls[++walk->call_top % RETURN_STACK_SIZE] = (struct pt_call){ return_address, block };
	walk->call_count += walk->call_count < RETURN_STACK_SIZE;
}

static inline struct pt_call pop_call(struct pt_walk *walk)
{
	walk->call_count--;
	return walk->calls[walk->call_top-- % RETURN_STACK_SIZE];
}

/* A circle is found by coming back to the place that was reached after a power of two steps. Zeroed, it is new. */
struct circle_finder {
	uint64_t steps, landmark;
};

static inline bool closes_circle(struct circle_finder *finder, uint64_t ip)
{
	bool closes = finder->steps && ip == finder->landmark;
	finder->landmark = finder->steps & (finder->steps + 1) ? finder->landmark : ip;
	finder->steps++;
	return closes;
}

/* A walk gives this, or an enum flow_gap. It has then stopped at the place that it could not pass. */
enum { WALKED = 0 };

/* To be called first on each thread, as blocks are that thread's. False when memory runs out. */
MUST_CHECK bool walk_resume(struct pt_walk *walk, struct flow_writer *writer);
void walk_jump(struct pt_walk *walk, uint64_t ip);
bool walk_has_code(struct pt_walk *walk);
/* Goes on after a block that ends at `end`, or at its target. */
void walk_past(struct pt_walk *walk, struct pt_block *block, uint64_t end, bool taken);
/* What the clock says holds from here on. */
void walk_show_time(struct pt_walk *walk);
/* A branch that no instruction makes. */
void walk_add_branch(struct pt_walk *walk, uint64_t from, uint64_t to, uint32_t flags);

/* Takes outcomes off a TNT packet. It leaves some if it has come to a branch whose TIP follows the packet. */
uint32_t walk_outcomes(struct pt_walk *walk, struct pt_outcomes *tnt);
/* To the next indirect branch, and from there to the target. */
uint32_t walk_to_target(struct pt_walk *walk, uint64_t target);
/* To the branch with which tracing ends. The target is 0 if the trace has none. */
uint32_t walk_to_end(struct pt_walk *walk, uint64_t target);
/* Up to an instruction, which is not executed. */
uint32_t walk_to_address(struct pt_walk *walk, uint64_t ip);
