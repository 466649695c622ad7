/* What lines and inlined calls need of an object's debug information, which is less than object_open_dwarf() reads. */
#pragma once

#include "symbols/dwarf/debug_file.h"
#include "symbols/object.h"

/* Sections from DEBUG_LINE on read as zeros. NULL if there is no debug information. End it with object_close_dwarf().
 */
Dwarf *open_dwarf_for_inlines(struct object *object);
/* Fills DEBUG_LINE in, also for handles that are already open. */
void load_line_tables(struct object *object);
/* Of an object that has given a handle. */
const struct debug_file *main_debug_file(struct object *object);

void note_bad_dwarf(const struct object *object);
