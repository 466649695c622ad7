/*
 * The rules of all objects, shared by all workers. A rule is compiled the first time that its address is asked for,
 * from the best source that the binary has, and then never changes. Asking takes the object's lock, so a worker keeps
 * the answers.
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
const struct unwind_rule *rulebook_find(struct rulebook *book, struct object *object, uint64_t address);
void rulebook_free(struct rulebook *book);
