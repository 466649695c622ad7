/* Shared by the two halves of the powerpc decoder. */
#pragma once

#include "arch/decoder.h"

enum { POWERPC_SP = 1, POWERPC_TOC = 2 };

/* The register fields. RT is also RS, the source of stores and of logical instructions. */
struct powerpc_fields {
	uint8_t opcode, rt, ra, rb;
	uint8_t base; /* RA where r0 means zero */
	uint32_t extended;
};

static inline struct powerpc_fields powerpc_fields(uint32_t word)
{
	uint8_t ra = small_field(word, 16, 5);
	return (struct powerpc_fields){
		.opcode = small_field(word, 26, 6),
		.rt = small_field(word, 21, 5),
		.ra = ra,
		.rb = small_field(word, 11, 5),
		.base = ra ? ra : REG_ZERO,
		.extended = (uint32_t)bit_field(word, 1, 10),
	};
}

/* False if the word is no load or store. */
bool powerpc_decode_memory(uint32_t word, struct instruction *instruction);
void powerpc_decode_prefixed(uint32_t prefix, uint32_t word, struct instruction *instruction);
