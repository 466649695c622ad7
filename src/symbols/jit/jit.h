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
	struct span header; /* the .eh_frame_hdr, which follows it */
	bool is_mapped;	    /* both lie after the code in memory too */
};

struct jit_unwind_table jitdump_unwind_table(struct object *dump, uint64_t address);

/* A piece of code that a dump loads or moves. */
struct jit_code {
	uint64_t time; /* on the recording's clock */
	uint64_t address;
	bool moved;
	uint64_t load_address, index;
	const char *name;
	struct span bytes;
	struct jit_unwind_table unwinding;
	struct cursor lines;
	uint64_t lines_left;
};

struct jit_line {
	uint64_t offset; /* in the code, if the JIT is right */
	uint32_t number;
	const char *file;
};

enum jit_timing {
	JIT_UNPLACED,	    /* the dump is missing or empty, or nothing tells which of its code ran when */
	JIT_FROM_THE_START, /* its clock is not the recording's, but no code takes the place of other code */
	JIT_TIMED,
};

enum jit_timing jitdump_timing(struct object *dump);
/* In the order of a dump that is not JIT_UNPLACED. False past the last. */
bool jitdump_code_at(const struct object *dump, size_t number, struct jit_code *code);
/* `line` is zeroed at first. */
bool jit_code_next_line(struct jit_code *code, struct jit_line *line);
