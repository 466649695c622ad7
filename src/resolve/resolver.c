#include "resolve/resolver.h"

#include "symbols/code.h"
#include "symbols/jit/jit.h"

/* Without its symbol. */
static inline struct place locate_in(struct resolver *resolver, const struct space *space, enum cpu_mode mode,
				     uint64_t address)
{
	struct place place = { .address = address, .mode = mode };
	const struct map *recorded = map_index_find(&resolver->maps, space, address);
	if (mode == MODE_KERNEL) {
		if (!object_store_kernel_map(resolver->frames->objects, address, recorded, &place.map))
			place.map = (struct map){ 0 };
	} else if (recorded) {
		place.map = *recorded;
	}
	place.address -= place.map.bias;
	return place;
}

static struct place locate(const struct visit *visit, enum cpu_mode mode, uint64_t address)
{
	return locate_in(visit->resolver, visit_space(visit, mode), mode, address);
}

/* A hash table of frames by place, at most half full. One that is outgrown stays in the arena for its last readers. */
struct frame_index {
	size_t mask;
	_Atomic(const struct frame *) slots[];
};

static size_t place_hash(const struct object *object, uint64_t address)
{
	return (size_t)hash_u64(hash_u64(address) + (uintptr_t)object);
}

static inline const struct frame *find_frame(const struct frames *frames, const struct place *place, bool is_return)
{
	const struct frame_index *index = atomic_load_explicit(&frames->index, memory_order_acquire);
	for (size_t at = place_hash(place->map.object, place->address); index; at++) {
		const struct frame *frame = atomic_load_explicit(&index->slots[at & index->mask], memory_order_acquire);
		if (!frame || (frame->address == place->address && frame->object == place->map.object &&
			       frame->mode == place->mode && frame->of_return == is_return))
			return frame;
	}
	return NULL;
}

static void enter_frame(struct frame_index *index, const struct frame *frame)
{
	size_t at = place_hash(frame->object, frame->address);
	while (atomic_load_explicit(&index->slots[at & index->mask], memory_order_relaxed))
		at++;
	atomic_store_explicit(&index->slots[at & index->mask], frame, memory_order_release);
}

/* NULL when memory runs out. */
static struct frame_index *index_with_room(struct frames *frames)
{
	enum { FIRST_SIZE = 1024 };
	struct frame_index *index = frames->index;
	if (index && frames->indexed.count < index->mask / 2)
		return index;
	size_t size = index ? (index->mask + 1) * 2 : FIRST_SIZE;
	if (!(index = arena_zeroed(&frames->arena, 1, sizeof *index + size * sizeof *index->slots)))
		return NULL;
	index->mask = size - 1;
	vec_each(frame, &frames->indexed)
		enter_frame(index, *frame);
	frames->index = index;
	return index;
}

static const struct frame *share_frame(struct frames *frames, const struct place *place, const struct frame *frame)
{
	const struct frame *known = find_frame(frames, place, frame->of_return);
	if (known)
		return known;
	struct frame_index *index = index_with_room(frames);
	struct frame *copy = arena_alloc(&frames->arena, sizeof *copy);
	if (!index || !copy || !vec_reserve(&frames->list, frames->list.count + 1) ||
	    !vec_append(&frames->indexed, copy))
		return NULL;
	memcpy(copy, frame, sizeof *copy);
	copy->id = (uint32_t)frames->list.count;
	frames->list.items[frames->list.count++] = copy;
	enter_frame(index, copy);
	return copy;
}

/* Returns to these were made up, by the kernel for a signal handler or by makecontext(). */
static bool is_trampoline(const char *name)
{
	return strstr(name, "sigreturn") || strstr(name, "sigtramp") || starts_with(name, "__restore") ||
	       same_text(name, "__start_context");
}

/*
 * A call that never returns may end its function, so its return address may start the next. But a kernel chain does
 * not say which of its addresses were interrupted, and there one at the start of a function most likely was.
 */
static void step_back_into_call(struct frame *frame)
{
	const struct symbol *caller = frame->symbol;
	if (!caller || frame->address == caller->start) {
		if (caller && (frame->mode != MODE_USER || is_trampoline(symbol_name(frame->object, caller))))
			return;
		caller = object_find_symbol(frame->object, frame->address - 1);
	}
	frame->after_call = caller;
	frame->symbol = caller ?: frame->symbol;
}

static const struct frame *make_frame(struct frames *frames, const struct place *place, bool is_return)
{
	struct frame frame = { .object = place->map.object,
			       .address = place->address,
			       .mode = (uint8_t)place->mode,
			       .of_return = is_return };
	if (frame.object && !frames->without_symbols) {
		frame.symbol = object_find_symbol(frame.object, frame.address);
		if (is_return)
			step_back_into_call(&frame);
	}
	if (frame.symbol)
		frame.name = symbol_name(frame.object, frame.symbol);
	if (frames->filter)
		frame.filtered = filter_frame(frames->filter, &frame);

	pthread_mutex_lock(&frames->lock);
	const struct frame *shared = share_frame(frames, place, &frame);
	pthread_mutex_unlock(&frames->lock);
	return shared;
}

static inline const struct frame *frame_at(struct frames *frames, const struct place *place, bool is_return)
{
	const struct frame *frame = find_frame(frames, place, is_return);
	return LIKELY(frame) ? frame : make_frame(frames, place, is_return);
}

struct cached_frame resolve_uncached(const struct visit *visit, enum cpu_mode mode, uint64_t ip, uint64_t view)
{
	struct place place = locate(visit, mode, ip);
	bool is_return = view & VIEW_OF_RETURNS;
	if (place.map.jit && !visit->resolver->frames->without_symbols) {
		struct jit_place code = jit_find_code(place.map.jit, ip - is_return, visit->sample.time);
		view = code.depends_on_time ? 0 : view;
		if (code.object) {
			place.map.object = code.object;
			place.address = code.address + is_return;
		}
	}
	return (struct cached_frame){ view, ip, frame_at(visit->resolver->frames, &place, is_return) };
}

bool resolve_together(struct resolver *resolver, const struct code_address *addresses, size_t count,
		      const struct frame **frames)
{
	struct place places[MAX_RESOLVED_TOGETHER];
	size_t slots[MAX_RESOLVED_TOGETHER];
	const struct frame_index *index = atomic_load_explicit(&resolver->frames->index, memory_order_acquire);
	for (size_t i = 0; i < count; i++) {
		places[i] = locate_in(resolver, addresses[i].space, addresses[i].mode, addresses[i].ip);
		slots[i] = place_hash(places[i].map.object, places[i].address);
		if (index)
			__builtin_prefetch(&index->slots[slots[i] & index->mask]);
	}
	for (size_t i = 0; index && i < count; i++)
		__builtin_prefetch(atomic_load_explicit(&index->slots[slots[i] & index->mask], memory_order_relaxed));
	for (size_t i = 0; i < count; i++) {
		frames[i] = places[i].map.jit ? NULL : frame_at(resolver->frames, &places[i], addresses[i].is_return);
		if (!frames[i] && !places[i].map.jit)
			return false;
	}
	return true;
}

void resolve_ahead(struct resolver *resolver, const struct code_address *addresses, size_t count)
{
	struct code_address missing[MAX_RESOLVED_TOGETHER];
	const struct frame *frames[MAX_RESOLVED_TOGETHER];
	size_t missing_count = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t view = view_of_address(&addresses[i]);
		const struct cached_frame *cached = cache_place(resolver, view, addresses[i].ip);
		__builtin_prefetch(cached->frame);
		missing[missing_count] = addresses[i];
		missing_count += (cached->view != view) | (cached->ip != addresses[i].ip);
	}
	if (!missing_count || !resolve_together(resolver, missing, missing_count, frames))
		return;
	for (size_t i = 0; i < missing_count; i++) {
		uint64_t view = view_of_address(&missing[i]);
		if (frames[i])
			*cache_place(resolver, view, missing[i].ip) =
				(struct cached_frame){ view, missing[i].ip, frames[i] };
	}
}

const struct frame *visit_frame(const struct visit *visit, enum cpu_mode mode, uint64_t ip)
{
	return resolve_frame(visit, mode, ip);
}

const struct frame *visit_return_frame(const struct visit *visit, enum cpu_mode mode, uint64_t ip)
{
	return resolve_in_view(visit, mode, ip, view_of(visit_space(visit, mode), mode) | VIEW_OF_RETURNS);
}

struct map visit_map(const struct visit *visit)
{
	return locate(visit, visit->sample.mode, visit->sample.ip).map;
}

static enum cpu_mode other_mode(enum cpu_mode mode)
{
	return mode == MODE_USER ? MODE_KERNEL : MODE_USER;
}

const struct frame *visit_frame_any_mode(const struct visit *visit, uint64_t ip)
{
	const struct frame *frame = resolve_frame(visit, visit->sample.mode, ip);
	if (!frame || frame->object)
		return frame;
	const struct frame *other = resolve_frame(visit, other_mode(visit->sample.mode), ip);
	return !other || other->object ? other : frame;
}

struct span visit_code(const struct visit *visit, uint64_t ip)
{
	const struct frame *frame = visit_frame_any_mode(visit, ip);
	return frame && frame->object ? object_code_at(frame->object, frame->address) : (struct span){ 0 };
}

struct place visit_place(const struct visit *visit, uint64_t address)
{
	struct place place = locate(visit, visit->sample.mode, address);
	if (!place.map.object) {
		struct place other = locate(visit, other_mode(place.mode), address);
		if (other.map.object)
			place = other;
	}
	if (place.map.object)
		place.symbol = object_find_symbol(place.map.object, place.address);
	return place;
}

void frames_free(struct frames *frames)
{
	vec_free(&frames->indexed);
	vec_free(&frames->list);
	arena_free(&frames->arena);
	pthread_mutex_destroy(&frames->lock);
}

void resolver_free(struct resolver *resolver)
{
	early_ends_free(&resolver->unwinding.early_ends);
	vec_free(&resolver->stack);
	map_index_free(&resolver->maps);
}
