/*
 * Machine instructions of 64-bit powerpc, x86 and arm, reduced to what a data-flow analysis needs: the memory operand,
 * a few steps that say what happens to the general registers, and where control goes. Whatever else an instruction
 * does to a register is a clobber. Floating-point and vector registers are not followed.
 */
#pragma once

#include "arch/arch.h"

/* General registers have their DWARF numbers, 0 to 31. These follow them. */
enum {
	REG_TEMP = 32, /* scratch space between the steps of one instruction */
	REG_TEMP2,
	REG_COUNTER, /* powerpc's CTR */
	REG_LINK,    /* powerpc's LR */
	REG_WRITABLE_COUNT,
	/* Writes to these are dropped. */
	REG_ZERO = REG_WRITABLE_COUNT,
	REG_IMAGE,   /* where the binary's address 0 is loaded; the base of all that is PC-relative */
	REG_THREAD,  /* the thread pointer; in an arm64 kernel, the current task */
	REG_CPU,     /* what a kernel adds to the address of a per-CPU variable */
	REG_UNKNOWN, /* something that is not followed */
};

enum step_kind {
	STEP_SUM,      /* target = a + b * factor + constant */
	STEP_MULTIPLY, /* target = a * b */
	STEP_BITS,     /* target = (a << factor) & constant; a negative factor shifts right */
	STEP_SIGNED,   /* the same, and then the mask's highest bit is copied upwards */
	STEP_AND,      /* target = a & b */
	STEP_MIX,      /* target = a | b, or a ^ b, with the bits of `constant` set or flipped */
	STEP_SELECT,   /* target = a or b */
	STEP_LOAD,     /* target = the `factor` bytes at the memory operand + constant */
	STEP_STORE,    /* the `factor` bytes at the memory operand + constant = a */
};

struct step {
	uint8_t kind, target, a, b;
	int32_t factor;
	int64_t constant;
};

enum {
	MEMORY_READ = 1 << 0,
	MEMORY_WRITE = 1 << 1,
	MEMORY_FLOAT = 1 << 2,	      /* to or from a floating-point or vector register */
	MEMORY_SIGNED = 1 << 3,	      /* a load that extends the sign */
	MEMORY_STACK = 1 << 4,	      /* implied by a push, pop, call or return */
	MEMORY_THREAD = 1 << 5,	      /* the thread pointer is added */
	MEMORY_NARROW_INDEX = 1 << 6, /* only the index's low 32 bits count */
	MEMORY_CPU = 1 << 7,	      /* REG_CPU is added */
};

/* base + index * scale + displacement, from the registers as they are before the first step. */
struct memory_operand {
	uint8_t flags; /* 0 if the instruction touches no memory */
	uint8_t base, index, scale;
	uint32_t width; /* bytes */
	int64_t displacement;
};

enum control {
	CONTROL_NEXT,
	CONTROL_PADDING, /* a no-op, which may lie where control never comes */
	CONTROL_JUMP,
	CONTROL_BRANCH, /* to the target or to the next instruction */
	CONTROL_CALL,
	CONTROL_RETURN,
	CONTROL_RETURN_MAYBE,
	CONTROL_STOP, /* a trap, or bytes that are no instruction */
};

enum { MAX_STEPS = 4, MNEMONIC_SIZE = 20, MAX_ARGUMENTS = 8 };

struct instruction {
	uint64_t address;
	uint64_t target;   /* of a jump, branch or call, as an offset from `target_register` after the steps */
	uint64_t clobbers; /* a bit per register that gets an unknown value, after the steps */
	uint8_t size;
	uint8_t control;
	uint8_t target_register; /* REG_IMAGE if the target is fixed */
	uint8_t step_count;
	char mnemonic[MNEMONIC_SIZE]; /* only of instructions that touch memory */
	struct memory_operand memory;
	struct step steps[MAX_STEPS];
};

/* What a calling convention says about registers and threads. */
struct abi {
	uint8_t stack_pointer;
	uint8_t results[2];
	uint8_t arguments[MAX_ARGUMENTS], argument_count;
	bool floats_take_slots;	     /* a floating-point argument uses up a general register too */
	uint8_t return_address_size; /* what a call pushes */
	uint8_t toc, entry, thread;  /* hold the TOC pointer, the function's address, the thread pointer; or REG_ZERO */
	int32_t canary; /* the stack protector's word, from the thread pointer; 0 if it is not kept there */
};

struct instruction_decoder {
	/* Decodes the start of `code`, which is not empty. The size is at least 1 and at most that of `code`. */
	void (*decode)(struct span code, bool big_endian, struct instruction *instruction);
	struct abi abi;
	/* Whether an access retires as one with a conditional branch after it. NULL if none does. */
	bool (*fuses_with_branch)(const struct instruction *access);
};

/* NULL if there is no decoder for the architecture. */
const struct instruction_decoder *decoder_of(enum arch arch);
void decode_instruction(const struct instruction_decoder *set, struct span code, bool big_endian, uint64_t address,
			struct instruction *instruction);
