/* Which vector and mask registers an x86 instruction works on, and in what lanes. */
#pragma once

#include "base/util.h"

enum { MAX_FLOAT_OPERANDS = 3 };

/* Zeroed, it describes an instruction that has nothing to do with vectors. */
struct vector_use {
	uint8_t lanes; /* how many low lanes it works on, which is also how many bits of its mask count */
	uint8_t mask;  /* the mask register's number; 0 if it is not masked */

	/*
	 * The registers that it reads as floating-point numbers. Moves, shuffles and bitwise operations have none,
	 * since they carry integers too and do not care what the bits mean.
	 */
	uint8_t float_bits; /* 16, 32 or 64 */
	uint8_t float_count;
	uint8_t floats[MAX_FLOAT_OPERANDS];
	bool hidden_float; /* it reads another, which no register shows: in memory, or overwritten by the result */
};

/* Decodes the start of `code`. `wide` is 64-bit mode. */
struct vector_use x86_vector_use(struct span code, bool wide);
/*
 * Decodes the instruction with which `code` ends, for registers as it left them: a source that it overwrote holds its
 * result, or is left out if that is of another type. Zeroed if it replaced its mask. `code` may start amid an
 * instruction, as x86 decoding soon falls into step.
 */
struct vector_use x86_finished_vector_use(struct span code, bool wide);
