/*
 * What walking a stack needs to know about a calling convention. The unwinder keeps registers in slots: DWARF
 * registers 0 to 31 under their own numbers, and one more that depends on the architecture.
 */
#pragma once

#include "arch/arch.h"

enum { SLOT_EXTRA = 32, SLOT_COUNT, NO_SLOT = 0xff };

/* How frames are chained, for code without unwind tables. */
enum frame_chain {
	CHAIN_RECORD_ON_TOP,   /* the frame pointer points at a saved frame pointer and a return address, atop the frame
				*/
	CHAIN_RECORD_ANYWHERE, /* the same, but the caller's stack pointer cannot be told from where the pair lies */
	CHAIN_BACK_LINK,       /* the stack pointer points at the caller's */
};

/* What is wrong, just after the innermost frame, with the chains that the kernel records. */
enum chain_flaw { CHAIN_SOUND, CHAIN_LACKS_LINK, CHAIN_HAS_STALE_LINK };

enum { SIGNAL_RETURN_MAX_SIZE = 9 };

/* The code that a signal handler returns to, where it comes without unwind tables. */
struct signal_return {
	uint8_t code[SIGNAL_RETURN_MAX_SIZE], code_size;
	uint8_t register_count;
	uint16_t registers_at, pc_at; /* of the interrupted code, from the stack pointer */
	const uint8_t *order; /* the slot of each saved register; NULL if they lie in the order of their slots */
};

struct stack_abi {
	uint16_t elf_machine;
	uint8_t word_size;

	uint8_t sampled[SLOT_COUNT]; /* perf's number for the register in each of the first `sampled_count` slots */
	uint8_t sampled_count, sampled_pc;
	uint8_t extra_register; /* the DWARF number of SLOT_EXTRA, or 0 */

	uint8_t sp, fp, link; /* slots; NO_SLOT where the architecture has no such register */
	uint8_t cfa_bias;     /* the canonical frame address lies this far above the caller's stack pointer */
	enum frame_chain chain;
	enum chain_flaw chain_flaw;
	uint8_t link_saved_at;	   /* with CHAIN_BACK_LINK: the return address, from the caller's stack pointer */
	uint8_t system_call_depth; /* what the vdso pushes for a system call, the frame pointer last; or 0 */
	bool signs_returns;	   /* a return address may carry an authentication code */
	bool mode_in_low_bit;	   /* bit 0 of a return address chooses the instruction set */

	const struct signal_return *signal_returns; /* ended by one without code; may be NULL */
};

/* The convention of a task on a machine of that family, or NULL if its stacks cannot be walked. */
const struct stack_abi *stack_abi_of_task(enum arch arch, bool is_32_bit);
const struct stack_abi *stack_abi_of_binary(uint32_t elf_machine);

static inline uint8_t stack_abi_slot(const struct stack_abi *abi, uint64_t dwarf_register)
{
	if (dwarf_register < SLOT_EXTRA)
		return (uint8_t)dwarf_register;
	return dwarf_register == abi->extra_register ? SLOT_EXTRA : NO_SLOT;
}

/* The bytes that linker stubs have pushed since their call, when they reach `offset` of their section. */
uint32_t stack_abi_stub_depth(const struct stack_abi *abi, struct span stubs, uint64_t offset);
