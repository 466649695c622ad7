/* The registers in a sample. They stay in the record's bytes. */
#pragma once

#include "base/cursor.h"

struct registers {
	uint64_t abi; /* REGS_ABI_* bits; 0 if the sample has no registers */
	uint64_t mask;
	struct words values; /* one for each bit of the mask, lowest first */
	/* With REGS_ABI_SIMD: register after register, least significant word first. */
	uint16_t vector_count, vector_words, predicate_count, predicate_words;
	struct words vectors, predicates;
	uint64_t vector_mask; /* which registers those are */
	uint32_t predicate_mask;
	bool early_layout; /* A or B of file/simd.h */
};

/* The value of register `number`, in perf's numbering for the architecture. False if it was not sampled. */
static inline bool registers_get(const struct registers *registers, uint32_t number, uint64_t *value)
{
	if (!registers->abi || number >= 64 || !(registers->mask & BIT(number)))
		return false;
	*value = words_at(registers->values, count_bits(registers->mask & (BIT(number) - 1)));
	return true;
}
