/* Reads a stopped x86-64 thread's vector, mask and extended registers through ptrace. */
#pragma once

#include "file/sample.h"
#include "live/events/register_set.h"

enum { XSAVE_COMPONENTS = 20, XSAVE_MOST_BYTES = 4096 };

/* Where each component lies in an XSAVE image, which differs by vendor; 0 if the CPU lacks it. */
struct xsave_layout {
	uint32_t offsets[XSAVE_COMPONENTS];
	bool shadow_stack;
};

struct thread_state {
	uint64_t ip, shadow_stack;
	_Alignas(8) uint8_t image[XSAVE_MOST_BYTES];
	size_t size;
};

/* The arrays that a sample's registers point to. */
struct register_values {
	uint64_t scalars[64], vectors[32 * ZMM_WORDS], predicates[OPMASK_COUNT];
};

/* Empty on other architectures. */
struct xsave_layout xsave_layout_of_cpu(void);
struct register_set xsave_registers(const struct xsave_layout *layout);

bool read_thread_state(int32_t tid, bool shadow_stack, struct thread_state *state);
/*
 * Adds the `wanted` registers, none of them general, to a sample's. Without a `state` there are no vectors or masks,
 * and the scalars are zero.
 */
void add_thread_state(const struct xsave_layout *layout, const struct thread_state *state, struct register_set wanted,
		      struct register_values *values, struct registers *registers);
