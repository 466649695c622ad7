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
};

/* Decodes the start of `code`. `wide` is 64-bit mode. */
struct vector_use x86_vector_use(struct span code, bool wide);
