/*
 * From addresses to frames. All workers share one index of frames, which they read freely and add to under a lock.
 * Before it each has a small cache by address space and address.
 */
#pragma once

#include <pthread.h>

#include "machine/map_index.h"
#include "machine/space.h"
#include "resolve/filter.h"
#include "resolve/visit.h"
#include "unwind/early_ends.h"
#include "unwind/rulebook.h"

struct frames {
	struct object_store *objects;
	const struct filter *filter; /* or NULL */
	bool without_symbols;

	pthread_mutex_t lock;
	_Atomic(struct frame_index *) index; /* NULL while there are no frames */
	VEC(const struct frame *) list;	     /* by id */
	VEC(const struct frame *) indexed;   /* without those made for inlined calls */
	struct arena arena;
};

enum { FRAME_CACHE_BITS = 13 };

struct cached_frame {
	uint64_t view, ip;
	const struct frame *frame;
};

struct unwinding {
	struct rulebook *rulebook;
	struct early_ends early_ends;
};

/* One worker's own. */
struct resolver {
	struct frames *frames;
	const struct recording *recording;
	uint32_t max_stack;
	uint64_t spot_check_mask; /* one less than a power of two: the chains for each one that is checked */

	struct map_index maps;
	struct unwinding unwinding;
	VEC(struct stack_entry) stack; /* what visit_stack() last gave */
	struct cached_frame cache[1 << FRAME_CACHE_BITS];
};

void frames_free(struct frames *frames);
void resolver_free(struct resolver *resolver);

static inline const struct space *visit_space(const struct visit *visit, enum cpu_mode mode)
{
	if (mode == MODE_USER)
		return visit->user_space;
	return mode == MODE_KERNEL ? visit->kernel_space : NULL;
}

/* An address, and the space of its mode. */
struct code_address {
	const struct space *space;
	uint64_t ip;
	enum cpu_mode mode;
	bool is_return;
};

enum { MAX_RESOLVED_TOGETHER = 64 };

/* Resolves several addresses in passes, so that their cache misses overlap. Generated code may be another function at
 * each time, and is left NULL. False when memory runs out. */
MUST_CHECK bool resolve_together(struct resolver *resolver, const struct code_address *addresses, size_t count,
				 const struct frame **frames);

/* Its view is 0 if the frame holds only for this sample's time. */
struct cached_frame resolve_uncached(const struct visit *visit, enum cpu_mode mode, uint64_t ip, uint64_t view);
/* Expands the resolver's stack in place. False when memory runs out. */
MUST_CHECK bool add_inline_frames(struct resolver *resolver);

/* Puts the frames of addresses that are about to be asked for into the cache, as far as memory allows. */
void resolve_ahead(struct resolver *resolver, const struct code_address *addresses, size_t count);

/* Return addresses have frames of their own. */
enum { VIEW_OF_RETURNS = 1 << 3 };

static inline uint64_t view_of(const struct space *space, enum cpu_mode mode)
{
	return (space ? space->serial + 1 : 1) << 4 | mode;
}

static inline uint64_t view_of_address(const struct code_address *address)
{
	return view_of(address->space, address->mode) | (address->is_return ? VIEW_OF_RETURNS : 0);
}

static inline struct cached_frame *cache_place(struct resolver *resolver, uint64_t view, uint64_t ip)
{
	return &resolver->cache[hash_u64(ip + (view << 24)) >> (64 - FRAME_CACHE_BITS)];
}

static inline const struct frame *resolve_in_view(const struct visit *visit, enum cpu_mode mode, uint64_t ip,
						  uint64_t view)
{
	struct cached_frame *cached = cache_place(visit->resolver, view, ip);
	if (UNLIKELY(cached->view != view || cached->ip != ip || !cached->frame))
		*cached = resolve_uncached(visit, mode, ip, view);
	return cached->frame;
}

/* visit_frame(), with the common case in line. */
static inline const struct frame *resolve_frame(const struct visit *visit, enum cpu_mode mode, uint64_t ip)
{
	return resolve_in_view(visit, mode, ip, view_of(visit_space(visit, mode), mode));
}
