/* What the decoders share. Each fills in an instruction that so far has an address and no effect. */
#pragma once

#include "arch/instruction.h"

extern const struct instruction_decoder powerpc_instructions, x86_instructions, arm64_instructions;

/* The `count` lowest bits, 0 to 64 of them. */
static inline uint64_t low_bits(uint32_t count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}

/* The `width` bits of a word that start at bit `lowest`. */
static inline uint8_t small_field(uint32_t word, uint32_t lowest, uint32_t width)
{
	return (uint8_t)bit_field(word, lowest, width);
}

static inline int64_t signed_field(uint64_t word, uint32_t lowest, uint32_t width)
{
	return (int64_t)(word << (64 - lowest - width)) >> (64 - width);
}

static inline void emit(struct instruction *instruction, struct step step)
{
	instruction->steps[instruction->step_count++] = step;
}

static inline void emit_sum(struct instruction *instruction, uint8_t target, uint8_t a, uint8_t b, int32_t factor,
			    int64_t constant)
{
	emit(instruction, (struct step){ STEP_SUM, target, a, b, factor, constant });
}

static inline void emit_add(struct instruction *instruction, uint8_t target, uint8_t a, int64_t constant)
{
	emit_sum(instruction, target, a, REG_ZERO, 0, constant);
}

static inline void emit_bits(struct instruction *instruction, uint8_t target, uint8_t a, int32_t shift, uint64_t mask)
{
	emit(instruction, (struct step){ STEP_BITS, target, a, REG_ZERO, shift, (int64_t)mask });
}

static inline void emit_signed(struct instruction *instruction, uint8_t target, uint8_t a, int32_t shift, uint64_t mask)
{
	emit(instruction, (struct step){ STEP_SIGNED, target, a, REG_ZERO, shift, (int64_t)mask });
}

static inline void emit_mix(struct instruction *instruction, uint8_t target, uint8_t a, uint8_t b, uint64_t constant)
{
	emit(instruction, (struct step){ STEP_MIX, target, a, b, 0, (int64_t)constant });
}

/* STEP_MULTIPLY, STEP_AND or STEP_SELECT. */
static inline void emit_pair(struct instruction *instruction, enum step_kind kind, uint8_t target, uint8_t a, uint8_t b)
{
	emit(instruction, (struct step){ (uint8_t)kind, target, a, b });
}

static inline void emit_load(struct instruction *instruction, uint8_t target, uint32_t width, int64_t offset)
{
	emit(instruction, (struct step){ STEP_LOAD, target, REG_ZERO, REG_ZERO, (int32_t)width, offset });
}

static inline void emit_store(struct instruction *instruction, uint8_t source, uint32_t width, int64_t offset)
{
	emit(instruction, (struct step){ STEP_STORE, REG_ZERO, source, REG_ZERO, (int32_t)width, offset });
}

static inline void clobber(struct instruction *instruction, uint8_t reg)
{
	if (reg < REG_WRITABLE_COUNT)
		instruction->clobbers |= BIT(reg);
}

/* Replaces the bits of `target` under the mask with those of REG_TEMP, which has no others. */
void emit_insert(struct instruction *instruction, uint8_t target, uint64_t mask);
void go_relative(struct instruction *instruction, enum control control, int64_t distance);
void go_indirect(struct instruction *instruction, enum control control, uint8_t reg);
/* Appends to the mnemonic, as far as it has room. */
void spell(struct instruction *instruction, const char *text);
/* For instruction sets of 32-bit words. False, and the instruction is done, if the code ends before the word does. */
bool take_word(struct span code, bool big_endian, struct instruction *instruction, uint32_t *word);
