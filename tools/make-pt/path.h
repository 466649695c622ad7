/*
 * The instructions that a real x86-64 program executes, found by single-stepping it as our child. It must have one
 * thread and take no signals.
 *
 * Stepping is too slow for long traces. So a program may call getppid() at the top of its main loop: what lies between
 * two such calls starts and ends at one address with the same calls open, and can be repeated in any order.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "file/sideband.h"

enum step_kind {
	STEP_PLAIN,
	STEP_CONDITIONAL,
	STEP_JUMP,
	STEP_CALL,
	STEP_INDIRECT_JUMP,
	STEP_INDIRECT_CALL,
	STEP_RETURN,
	STEP_SYSTEM_CALL,
};

struct step {
	uint64_t ip;
	uint8_t size;
	uint8_t kind; /* enum step_kind */
};

struct path {
	VEC(struct step) steps;	      /* the last is the system call that ends the program */
	VEC(size_t) laps;	      /* the steps that follow a getppid() */
	VEC(struct mmap_record) maps; /* the executable ones, at the end */
	struct arena names;
};

/* Runs the command to its end. Exits on failure. */
void step_program(char *const *command, struct path *path);
