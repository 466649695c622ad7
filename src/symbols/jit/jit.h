/*
 * Code that a process makes as it runs. Its OBJECT_JIT has the symbols of its perf map, and may have a jitdump beside.
 * A forked process runs its parent's code too. The first two calls are for the thread that adds objects.
 */
#pragma once

#include "symbols/object.h"

/* To be called when a process has mapped an OBJECT_JITDUMP, which is how it announces one. False without memory. */
bool jit_link_dump(struct object_store *store, struct object *dump, int32_t pid, uint64_t time);
/* The OBJECT_JIT of a new process whose parent has this one. NULL when memory runs out. */
struct object *jit_of_child(struct object *parent, int32_t pid, uint64_t time);

struct jit_place {
	struct object *object; /* the map or the dump that names the code, or NULL */
	uint64_t address;      /* in that object */
	bool depends_on_time;
};

struct jit_place jit_find_code(struct object *jit, uint64_t address, uint64_t time);

/* The .eh_frame that a jitdump gives for a piece of code, as if it lay at `address` of the dump. It may be empty. */
struct jit_unwind_table {
	struct span bytes;
	uint64_t address, code_start;
	uint16_t elf_machine;
	bool big_endian;
};

struct jit_unwind_table jitdump_unwind_table(struct object *dump, uint64_t address);
