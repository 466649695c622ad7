/*
 * To get huge pages, a program copies its code onto other memory at the same addresses. No record tells of unmapping,
 * so that looks much like a JIT in the place of a library that was unloaded.
 */
#pragma once

#include "machine/history.h"

static inline bool is_text(const struct map *map)
{
	return map->object && map->object->kind == OBJECT_FILE && map->protection & MAP_PROT_EXEC;
}

/* A linker may give a binary several segments of code. */
static inline bool continues_text(const struct map *front, const struct map *next)
{
	return is_text(front) && is_text(next) && front->object == next->object && front->bias == next->bias;
}

/* The range that still shows a binary once this map is added, or one without an object. A JIT's names win there. */
struct map find_copied_text(const struct process *process, const struct map *added);
