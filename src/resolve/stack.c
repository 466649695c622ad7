/* A sample's call stack, as frames. */
#include "resolve/resolver.h"

#include "resolve/unwinding.h"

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

/* The part of a chain that has been turned into frames. */
struct chain_reading {
	size_t user_leaf; /* the index of the first user frame, or NO_USER_FRAME */
	bool discarded;
};

#define NO_USER_FRAME SIZE_MAX

/* Addresses of a chain that were not in the cache. They are resolved together, so that their cache misses overlap. */
struct misses {
	size_t count;
	struct code_address addresses[MAX_RESOLVED_TOGETHER];
	struct stack_entry *entries[MAX_RESOLVED_TOGETHER];
};

static bool resolve_misses(const struct visit *visit, struct misses *misses)
{
	resolve_ahead(visit->resolver, misses->addresses, misses->count);
	for (size_t i = 0; i < misses->count; i++) {
		const struct code_address *address = &misses->addresses[i];
		if (!(misses->entries[i]->frame =
			      resolve_in_view(visit, address->mode, address->ip, view_of_address(address))))
			return false;
	}
	misses->count = 0;
	return true;
}

static inline bool resolve_soon(const struct visit *visit, struct misses *misses, enum cpu_mode mode, uint64_t ip,
				uint64_t view, struct stack_entry *entry)
{
	const struct cached_frame *cached = cache_place(visit->resolver, view, ip);
	*entry = (struct stack_entry){ cached->frame, ip };
	if (LIKELY(cached->view == view && cached->ip == ip && cached->frame))
		return true;
	misses->addresses[misses->count] =
		(struct code_address){ visit_space(visit, mode), ip, mode, view & VIEW_OF_RETURNS };
	misses->entries[misses->count++] = entry;
	return misses->count < MAX_RESOLVED_TOGETHER || resolve_misses(visit, misses);
}

/* Reads at most `limit` addresses. False when memory runs out. */
static bool read_chain(const struct visit *visit, size_t limit, bool with_user, struct chain_reading *reading)
{
	struct resolver *resolver = visit->resolver;
	struct words chain = visit->sample.chain;
	if (!vec_reserve(&resolver->stack, (size_t)chain.count + 1))
		return false;
	struct misses misses;
	misses.count = 0;
	struct stack_entry *entries = resolver->stack.items;
	size_t count = 0;
	enum cpu_mode mode = MODE_USER;
	uint64_t view = view_of(visit->user_space, mode);
	*reading = (struct chain_reading){ .user_leaf = NO_USER_FRAME };
	for (uint32_t i = 0; i < chain.count && count < limit; i++) {
		uint64_t ip = words_at(chain, i);
		if (LIKELY(ip < CONTEXT_FIRST)) {
			if (!resolve_soon(visit, &misses, mode, ip, view, &entries[count++]))
				return false;
			view |= VIEW_OF_RETURNS;
			continue;
		}
		if (!mode_of_marker(ip, &mode)) {
			*reading = (struct chain_reading){ NO_USER_FRAME, .discarded = true };
			count = 0;
			break;
		}
		view = view_of(visit_space(visit, mode), mode);
		if (mode == MODE_USER && reading->user_leaf == NO_USER_FRAME) {
			reading->user_leaf = count;
			if (!with_user)
				break;
		}
	}
	resolver->stack.count = count;
	return !misses.count || resolve_misses(visit, &misses);
}

static bool append_user_address(const struct visit *visit, uint64_t ip)
{
	struct stack_entry entry = { resolve_frame(visit, MODE_USER, ip), ip };
	return entry.frame && vec_append(&visit->resolver->stack, entry);
}

/* The processor's own record of the calls that have not returned (LBR) stands in for the chain's user part. */
static bool append_open_calls(const struct visit *visit)
{
	const struct branch_stack *calls = &visit->sample.branches;
	bool appended = append_user_address(visit, visit->sample.ip);
	for (uint32_t i = 0; appended && i < calls->entries.count / WORDS_PER_BRANCH; i++)
		appended = append_user_address(visit, branch_at(calls, i).from);
	return appended;
}

/* The kernel does not mark a chain that it has cut. False when memory runs out. */
static bool count_if_cut(const struct visit *visit, const struct attr *attr)
{
	struct resolver *resolver = visit->resolver;
	struct early_ends *ends = &resolver->unwinding.early_ends;
	size_t count = resolver->stack.count;
	ends->limit_was_raised |= !attr->sample_max_stack && count > USUAL_CHAIN_LIMIT;
	if (LIKELY(count != (size_t)(attr->sample_max_stack ?: USUAL_CHAIN_LIMIT)) || count >= resolver->max_stack)
		return true;
	/* Without frame pointers the kernel may go round in a circle of mere data. */
	if (visit->user_space && !vec_last(&resolver->stack).frame->object)
		return true;
	return early_ends_count(ends, attr->sample_max_stack ? UNWIND_CUT_BY_KERNEL : UNWIND_CUT_AT_USUAL_LIMIT,
				vec_last(&resolver->stack).frame->object);
}

/* Some hundreds of chains tell as much as all. Which they are does not depend on the worker. */
static inline bool is_spot_checked(const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	return !(hash_u64(hash_u64(sample->time + sample->ip)) & visit->resolver->spot_check_mask);
}

/* An instruction trace also lends chains to samples that were recorded without. */
static bool has_traced_chain(const struct visit *visit)
{
	return visit->sample.traced.executed ||
	       !(visit->event->attr.sample_type & SAMPLE_CALLCHAIN || visit->event->off_cpu);
}

static bool read_stack(const struct visit *visit)
{
	const struct attr *attr = visit_stack_attr(visit);
	struct resolver *resolver = visit->resolver;
	bool has_open_calls = (attr->branch_sample_type & BRANCH_SAMPLE_CALL_STACK) && visit->sample.branches.count;
	struct chain_reading reading;
	/* A repair may drop one frame. */
	size_t limit = (size_t)resolver->max_stack + 1;
	if (!read_chain(visit, limit, !has_open_calls, &reading))
		return false;
	bool has_user_frames = reading.user_leaf < resolver->stack.count;
	/* User frames that the kernel was told to leave out come from an unwinder, which has left nothing to repair.
	 * Nor has a trace. */
	if (UNLIKELY(has_user_frames && (attr_has(attr, ATTR_EXCLUDE_CALLCHAIN_USER) || has_traced_chain(visit)))) {
		resolver->stack.count = MIN(resolver->stack.count, resolver->max_stack);
		return true;
	}
	if (!count_if_cut(visit, attr))
		return false;
	has_open_calls &= reading.user_leaf != NO_USER_FRAME;
	if (has_open_calls ? !append_open_calls(visit) : has_user_frames && !repair_chain(visit, reading.user_leaf))
		return false;
	if (UNLIKELY(is_spot_checked(visit)) && has_user_frames && !has_open_calls &&
	    !check_frame_pointers(visit, reading.user_leaf))
		return false;
	resolver->stack.count = MIN(resolver->stack.count, resolver->max_stack);
	bool needs_copy =
		(attr->sample_type & SAMPLE_STACK_USER) && !has_user_frames && !has_open_calls && !reading.discarded;
	return !needs_copy || unwind_stack_copy(visit);
}

static bool build_stack(const struct visit *visit)
{
	__auto_type stack = &visit->resolver->stack;
	if (!read_stack(visit))
		return false;
	if (UNLIKELY(visit->stretch) && visit->stretch->hidden_frames < stack->count) {
		stack->count -= visit->stretch->hidden_frames;
		memmove(stack->items, stack->items + visit->stretch->hidden_frames,
			stack->count * sizeof *stack->items);
	}
	return true;
}

enum sift_status visit_stack_without_inlines(const struct visit *visit, struct stack *stack, struct sift_error *err)
{
	TRY_ALLOC(build_stack(visit), err);
	*stack = (struct stack){ visit->resolver->stack.items, (uint32_t)visit->resolver->stack.count };
	return SIFT_OK;
}

enum sift_status visit_stack(const struct visit *visit, struct stack *stack, struct sift_error *err)
{
	struct resolver *resolver = visit->resolver;
	TRY_ALLOC(build_stack(visit), err);
	TRY_ALLOC(add_inline_frames(resolver), err);
	*stack = (struct stack){ resolver->stack.items, (uint32_t)resolver->stack.count };
	return SIFT_OK;
}
