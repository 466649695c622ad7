/* The little that following an instruction trace needs to know of machine code. */
#pragma once

#include "arch/disassembler.h"

/* Of the first instruction; 0 if there is none. */
uint32_t instruction_size(enum instruction_set set, struct span code);

enum x86_transfer {
	X86_PLAIN,
	X86_CONDITIONAL,
	X86_JUMP,
	X86_CALL,
	X86_RETURN,
	X86_INDIRECT_JUMP,
	X86_INDIRECT_CALL,
	X86_FAR_CALL,
	X86_FAR_RETURN,
	X86_INTERRUPT,
	X86_INTERRUPT_RETURN,
	X86_SYSTEM_CALL,
	X86_SYSTEM_RETURN,
	X86_VM_ENTRY,
};

struct x86_step {
	uint32_t size; /* 0 if the bytes are no instruction */
	enum x86_transfer transfer;
	int32_t distance; /* from its end to the target of a direct branch */
};

/* Only where HOST_DECODES_X86. */
struct x86_step x86_step_at(struct span code, bool wide);
