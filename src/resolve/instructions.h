/*
 * The instruction at an address of a sample's process: its bytes, and its text if that is wanted. Each is decoded once.
 * Lengths on x86-64, arm64 and powerpc need no LLVM.
 */
#pragma once

#include "base/out.h"
#include "resolve/visit.h"
#include "symbols/code.h"

struct known_instruction {
	const struct frame *frame;
	struct span bytes; /* empty if the code is not at hand */
	const char *text;  /* untrusted; as objdump has it, with the target's address and name. NULL without bytes */
	bool leaves;	   /* the next instruction is never the one after it */
};

/* Zeroed, it is ready and gives no texts. One thread may use it at a time, for the samples of one session. */
struct instruction_reader {
	bool with_text;

	struct disassembler *disassembler;
	struct code_reader code;
	struct table known;
	struct arena arena;
	struct out text;
};

/*
 * With SET_NONE the binary tells the instruction set. The result lives as long as the reader. Fails, and names the
 * package, if LLVM is needed and not installed.
 */
MUST_CHECK enum sift_status read_instruction(struct instruction_reader *reader, const struct visit *visit, uint64_t ip,
					     enum instruction_set set, const struct known_instruction **instruction,
					     struct sift_error *err);
/* The same after the visit is over, for a reader without texts. */
MUST_CHECK enum sift_status read_instruction_of(struct instruction_reader *reader, const struct frame *frame,
						enum instruction_set set, const struct known_instruction **instruction,
						struct sift_error *err);
void instruction_reader_free(struct instruction_reader *reader);

/* "48 89 e5 " */
void print_instruction_bytes(struct out *out, struct span bytes);
