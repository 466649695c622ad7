/* The text of instructions, from LLVM, which is loaded on first use. It is laid out as objdump lays it out. */
#pragma once

#include "base/out.h"

enum instruction_set {
	SET_NONE,
	SET_DATA, /* a literal pool among the code */
	SET_X86_64,
	SET_I386,
	SET_ARM64,
	SET_ARM,
	SET_THUMB,
	SET_POWERPC_LITTLE,
	SET_POWERPC_BIG,
	SET_S390X,
	SET_COUNT,
};

enum reference_kind {
	REFERENCE_NONE,
	/* In these three the last operand is the target, and is left out of the text. */
	REFERENCE_JUMP,
	REFERENCE_CALL,
	REFERENCE_ADDRESS,
	REFERENCE_RELATIVE, /* some operand reaches the target by its distance */
};

enum { INSTRUCTION_TEXT_SIZE = 192 };

struct instruction_text {
	char text[INSTRUCTION_TEXT_SIZE];
	uint32_t size;
	enum reference_kind reference;
	uint64_t target;
};

/* One thread may use it at a time. */
struct disassembler;

/* For an ELF machine; SET_NONE if we have none for it. */
enum instruction_set instruction_set_of(uint32_t machine, bool big_endian);

/* Fails, and names the package, if LLVM is not installed. */
MUST_CHECK enum sift_status disassembler_new(bool intel_syntax, struct disassembler **made, struct sift_error *err);
void disassembler_free(struct disassembler *disassembler);

/* Takes at least one of the bytes, even if they are no instruction. False if this LLVM lacks the set. */
MUST_CHECK bool disassemble(struct disassembler *disassembler, enum instruction_set set, struct span bytes,
			    uint64_t address, struct instruction_text *instruction);

/* Completes the text as objdump would: "call   20550 <calloc>", or a comment "# c4b70 <canvas+0x10>". `name` is of the
 * target's symbol, or NULL. */
void print_instruction_text(struct out *out, const struct instruction_text *instruction, const char *name,
			    uint64_t offset);
