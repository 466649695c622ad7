/* Shared by the two halves of the arm64 decoder. */
#pragma once

#include "arch/decoder.h"

enum { ARM64_SP = 31 };

/* A register field in which 31 means zero. In the others it means the stack pointer, which has that number. */
static inline uint8_t register_or_zero(uint32_t word, uint32_t lowest)
{
	uint8_t reg = small_field(word, lowest, 5);
	return reg == ARM64_SP ? REG_ZERO : reg;
}

void arm64_decode_memory(uint32_t word, struct instruction *instruction);
void arm64_decode_sve_memory(uint32_t word, struct instruction *instruction);
