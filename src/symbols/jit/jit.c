#include "symbols/jit/jit.h"

#include "symbols/store.h"

static uint64_t known_time(uint64_t time)
{
	return time == UINT64_MAX ? 0 : time;
}

bool jit_link_dump(struct object_store *store, struct object *dump, int32_t pid, uint64_t time)
{
	struct object *code = jit_object(store, pid);
	if (code && !dump->contents->announced) {
		dump->contents->announced = true;
		dump->contents->announced_at = known_time(time);
	}
	if (code)
		code->contents->jitdump = dump;
	return code;
}

struct object *jit_of_child(struct object *parent, int32_t pid, uint64_t time)
{
	struct object_store *store = parent->contents->store;
	size_t known = store->objects.count;
	struct object *child = jit_object(store, pid);
	/* Workers may be reading one that an earlier process of this id has left. */
	if (child && child->id >= known) {
		child->contents->jit_parent = parent;
		child->contents->forked_at = known_time(time) ?: UINT64_MAX;
	}
	return child;
}

struct jit_place jit_find_code(struct object *jit, uint64_t address, uint64_t time)
{
	struct jit_place place = { .address = address };
	for (; jit && !place.object; jit = jit->contents->jit_parent) {
		struct object *dump = jit->contents->jitdump;
		place.depends_on_time |= dump != NULL;
		/* Whether a worker sees the link yet must not matter for earlier samples. */
		if (dump && time >= dump->contents->announced_at && jitdump_find_code(dump, &place.address, time))
			place.object = dump;
		else if (object_find_symbol(jit, address))
			place.object = jit;
		time = MIN(time, jit->contents->forked_at);
	}
	return place;
}
