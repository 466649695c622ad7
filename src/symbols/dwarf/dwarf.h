/* libdw handles on an object's debug information. Any thread may call all of this. */
#pragma once

#include "symbols/dwarf/debug_file.h"
#include "symbols/object.h"

/*
 * A new handle, or NULL if there is no debug information. A handle is not thread-safe, but each thread may have its
 * own: they share the decompressed sections, so an entry has one address in all. The dwz file is attached. Sections
 * that are not `wanted` may read as zeros. End it with object_close_dwarf(), before the store is freed.
 */
Dwarf *object_open_dwarf(struct object *object, uint64_t wanted);
void object_close_dwarf(Dwarf *dwarf);
/* Fills further sections in, also for handles that are already open. */
void load_debug_sections(struct object *object, uint64_t wanted);
/* Of an object that has given a handle. */
const struct debug_file *main_debug_file(struct object *object);

void note_bad_dwarf(const struct object *object);
