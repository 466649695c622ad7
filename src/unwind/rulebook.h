/*
 * The rules of all objects, shared by all workers. A rule is compiled from the best source that the binary has, and
 * equal rules are kept once. That takes the object's lock, so callers keep the answers.
 */
#pragma once

#include <pthread.h>

#include "symbols/object.h"
#include "unwind/rule.h"

/* A zeroed one is empty. */
struct rulebook {
	pthread_mutex_t lock;
	VEC(struct object_rules *) by_object;
};

/* `address` is one of the object's. The rule lives as long as the rulebook. NULL when memory runs out. */
const struct unwind_rule *rulebook_compile(struct rulebook *book, struct object *object, uint64_t address);
/* Whether the binary's functions mostly do without a frame pointer, by some of its call frame information. */
bool rulebook_lacks_frame_pointers(struct rulebook *book, struct object *object);
void rulebook_free(struct rulebook *book);
