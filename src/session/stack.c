/* A sample's call stack, as frames. */
#include "session/resolver.h"

static bool mode_of_marker(uint64_t marker, enum cpu_mode *mode)
{
	if (marker == CONTEXT_USER || marker == CONTEXT_USER_DEFERRED)
		*mode = MODE_USER;
	else if (marker == CONTEXT_KERNEL)
		*mode = MODE_KERNEL;
	else if (marker == CONTEXT_HYPERVISOR)
		*mode = MODE_HYPERVISOR;
	else
		return false;
	return true;
}

enum sift_status visit_stack(const struct visit *visit, struct stack *stack, struct sift_error *err)
{
	struct resolver *resolver = visit->resolver;
	struct words chain = visit->sample.chain;
	TRY_ALLOC(vec_reserve(&resolver->stack, (size_t)chain.count + 1), err);
	struct stack_entry *entries = resolver->stack.items;
	uint32_t count = 0;
	enum cpu_mode mode = MODE_USER;
	for (uint32_t i = 0; i < chain.count && count < resolver->max_stack; i++) {
		uint64_t ip = words_at(chain, i);
		if (LIKELY(ip < CONTEXT_FIRST)) {
			entries[count] = (struct stack_entry){ resolve_frame(visit, mode, ip), ip };
			TRY_ALLOC(entries[count++].frame, err);
		} else if (!mode_of_marker(ip, &mode)) {
			count = 0;
			break;
		}
	}
	*stack = (struct stack){ entries, count };
	return SIFT_OK;
}
