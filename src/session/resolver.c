#include "session/resolver.h"

/* Without its symbol. */
static inline struct place locate_in(const struct resolver *resolver, const struct space *space, enum cpu_mode mode,
				     uint64_t address)
{
	struct place place = { .address = address, .mode = mode };
	const struct map *recorded = space_find(space, address);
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

static uint64_t place_kind(const struct place *place)
{
	return (place->map.object ? (uint64_t)place->map.object->id + 1 : 0) << 3 | place->mode;
}

static const struct frame *share_frame(struct frames *frames, const struct place *place, struct frame frame)
{
	union table_value *shared = table_put(&frames->by_place, place->address, place_kind(place));
	if (!shared || shared->pointer)
		return shared ? shared->pointer : NULL;
	frame.id = (uint32_t)frames->list.count;
	struct frame *copy = arena_copy(&frames->arena, &frame, sizeof frame);
	if (!copy || !vec_append(&frames->list, copy))
		return NULL;
	return shared->pointer = copy;
}

static const struct frame *intern_frame(struct frames *frames, const struct place *place)
{
	struct frame frame = { .object = place->map.object, .address = place->address, .mode = (uint8_t)place->mode };
	if (frame.object && !frames->without_symbols)
		frame.symbol = object_find_symbol(frame.object, frame.address);
	if (frame.symbol)
		frame.name = symbol_name(frame.object, frame.symbol);
	if (frames->filter)
		frame.filtered = filter_frame(frames->filter, &frame);

	pthread_mutex_lock(&frames->lock);
	const struct frame *shared = share_frame(frames, place, frame);
	pthread_mutex_unlock(&frames->lock);
	return shared;
}

static const struct frame *frame_at(struct resolver *resolver, const struct place *place)
{
	const struct frame *frame = table_get(&resolver->known, place->address, place_kind(place)).pointer;
	if (LIKELY(frame))
		return frame;
	union table_value *known = table_put(&resolver->known, place->address, place_kind(place));
	return known ? known->pointer = (void *)intern_frame(resolver->frames, place) : NULL;
}

struct cached_frame resolve_uncached(const struct visit *visit, enum cpu_mode mode, uint64_t ip, uint64_t view)
{
	struct place place = locate(visit, mode, ip);
	if (place.map.object && place.map.object->kind == OBJECT_JIT && !visit->resolver->frames->without_symbols &&
	    object_follow_jitdump(&place.map.object, &place.address, visit->sample.time))
		view = 0;
	return (struct cached_frame){ view, ip, frame_at(visit->resolver, &place) };
}

bool resolve_together(struct resolver *resolver, const struct code_address *addresses, size_t count,
		      const struct frame **frames)
{
	struct place places[MAX_RESOLVED_TOGETHER];
	for (size_t i = 0; i < count; i++) {
		places[i] = locate_in(resolver, addresses[i].space, addresses[i].mode, addresses[i].ip);
		table_prefetch(&resolver->known, places[i].address, place_kind(&places[i]));
	}
	for (size_t i = 0; i < count; i++) {
		if (!(frames[i] = frame_at(resolver, &places[i])))
			return false;
		__builtin_prefetch(frames[i]);
	}
	return true;
}

const struct frame *visit_frame(const struct visit *visit, enum cpu_mode mode, uint64_t ip)
{
	return resolve_frame(visit, mode, ip);
}

const struct object *visit_object(const struct visit *visit)
{
	return locate(visit, visit->sample.mode, visit->sample.ip).map.object;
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
	table_free(&frames->by_place);
	vec_free(&frames->list);
	arena_free(&frames->arena);
	pthread_mutex_destroy(&frames->lock);
}

void resolver_free(struct resolver *resolver)
{
	table_free(&resolver->known);
	unwinding_free(&resolver->unwinding);
	vec_free(&resolver->stack);
}
