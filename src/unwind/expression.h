/* The DWARF expressions that call frame information may hold. */
#pragma once

#include "unwind/frame_state.h"

enum { EXPRESSION_MAX_STEPS = 1000, EXPRESSION_MAX_DEPTH = 64 };

/* `first`, unless NULL, is pushed beforehand. The bytes are in the stack's byte order. */
enum unwind_status expression_evaluate(struct span bytes, const struct frame_state *state, const uint64_t *first,
				       uint64_t *result);
