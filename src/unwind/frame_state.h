/* What is known of a thread in one frame: some registers, and the copy of its stack. Other memory cannot be read. */
#pragma once

#include "arch/stack_abi.h"
#include "base/numbers.h"

enum unwind_status {
	UNWIND_OK,
	UNWIND_COMPLETE, /* the frame is the outermost */
	/* The rest say why a stack ends early. */
	UNWIND_PAST_COPY,     /* what is needed lies beyond the size that was asked for */
	UNWIND_PAST_ANY_COPY, /* or beyond the most that can be asked for */
	UNWIND_NOT_COPIED,    /* the kernel copied less than was asked for */
	UNWIND_OTHER_STACK,
	UNWIND_SIGNAL_STACK,
	UNWIND_REGISTER_LOST, /* not sampled, or saved below the stack pointer */
	UNWIND_NO_TABLES,
	UNWIND_NO_BINARY,
	UNWIND_BROKEN_TABLES,
	UNWIND_NO_MAP,
	UNWIND_UNKNOWN_ABI,
	UNWIND_CUT_BY_KERNEL,	   /* a recorded chain is as long as its event allows */
	UNWIND_CUT_AT_USUAL_LIMIT, /* or as the kernel allows by default */
	UNWIND_NO_FRAME_POINTER,   /* a recorded chain leads through code that keeps none */
	UNWIND_STATUS_COUNT,
};

struct frame_state {
	const struct stack_abi *abi;
	struct cursor stack;
	uint64_t stack_address;
	bool copy_is_full;
	uint8_t status[SLOT_COUNT]; /* UNWIND_OK, or why the value is unknown */
	uint64_t values[SLOT_COUNT];
};

static inline enum unwind_status state_register(const struct frame_state *state, uint8_t slot, uint64_t *value)
{
	if (UNLIKELY(slot >= SLOT_COUNT))
		return UNWIND_REGISTER_LOST;
	*value = state->values[slot];
	return (enum unwind_status)state->status[slot];
}

static inline enum unwind_status state_read_failure(const struct frame_state *state, uint64_t address)
{
	enum { RED_ZONE_SIZE = 512 }; /* no architecture's is larger */
	/* A record has 64 KiB for all its fields. Stacks are seldom larger than the last. */
	enum { LARGEST_COPY = 65528, ROOM_FOR_FIELDS = 2048, LARGEST_STACK = 8 << 20 };
	uint64_t distance = address - state->stack_address;
	if (-distance <= RED_ZONE_SIZE)
		return UNWIND_REGISTER_LOST;
	if (distance >= LARGEST_STACK)
		return UNWIND_OTHER_STACK;
	if (distance >= LARGEST_COPY || cursor_left(&state->stack) > LARGEST_COPY - ROOM_FOR_FIELDS)
		return UNWIND_PAST_ANY_COPY;
	return state->copy_is_full ? UNWIND_PAST_COPY : UNWIND_NOT_COPIED;
}

/* `size` is 1, 2, 4 or 8. */
static inline enum unwind_status state_read(const struct frame_state *state, uint64_t address, uint32_t size,
					    uint64_t *value)
{
	struct cursor in = state->stack;
	cursor_skip(&in, address - state->stack_address);
	*value = size >= 4 ? cursor_word(&in, size) : size == 2 ? cursor_u16(&in) : cursor_u8(&in);
	return LIKELY(!cursor_overran(&in)) ? UNWIND_OK : state_read_failure(state, address);
}
