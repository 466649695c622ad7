/*
 * A walk up one sampled stack. The caller finds the rule for walk_address() and steps with it, so the walk itself
 * knows nothing of maps or binaries, and takes no lock and no memory.
 */
#pragma once

#include "file/sample.h"
#include "unwind/frame_state.h"
#include "unwind/rule.h"

/* Tells whether an address is mapped as code. Only asked about addresses that were guessed or signed. */
struct code_test {
	bool (*is_code)(const void *context, uint64_t address);
	const void *context;
};

struct walk {
	struct frame_state state;
	struct code_test code;
	uint64_t pc;
	bool interrupted;   /* `pc` is about to run; else it is a return address */
	bool left_handler;  /* some step has led out of a signal handler */
	bool came_by_chain; /* the last step was a guess */
	bool without_fp;    /* it was not sampled */
	size_t steps_left;
};

/* False if the sample lacks the program counter or the stack pointer. */
bool walk_start(struct walk *walk, const struct stack_abi *abi, const struct sample *sample, uint32_t size_asked,
		struct code_test code);

/* An address within the frame's current instruction: a call may be the last instruction of its function. */
static inline uint64_t walk_address(const struct walk *walk)
{
	return walk->pc - !walk->interrupted;
}

/* Moves to the caller. After anything but UNWIND_OK the walk is over. */
enum unwind_status walk_step(struct walk *walk, const struct unwind_rule *rule);

/* Whether a step has failed only for want of a register that the recorder could not learn. */
bool walk_lacks_frame_pointer(const struct walk *walk, enum unwind_status status);
/* Tries that step again, with the first frame record that lies at least `depth` above the stack pointer. */
enum unwind_status walk_step_by_search(struct walk *walk, const struct unwind_rule *rule, uint64_t depth,
				       struct code_test follows_call);

/* A return address without its authentication code. */
uint64_t strip_signature(uint64_t address, struct code_test code);
