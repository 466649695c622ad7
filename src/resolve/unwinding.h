/*
 * The part of a stack that takes unwind rules: a walk over the copied user stack, and the repair of recorded chains
 * on architectures with a link register. Each frame keeps its rule, so only its first use takes a lock.
 */
#pragma once

#include "resolve/visit.h"

/* Each of these works on the resolver's stack, and gives false when memory runs out. */

/* Appends the user frames, if the sample has registers and a copy of the stack. */
MUST_CHECK bool unwind_stack_copy(const struct visit *visit);
/* `leaf` is the index of the first user frame of a recorded chain. */
MUST_CHECK bool repair_chain(const struct visit *visit, size_t leaf);

/* Counts the chain as broken if it leads through code that keeps no frame pointer. */
MUST_CHECK bool check_frame_pointers(const struct visit *visit, size_t leaf);
