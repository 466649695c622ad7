/* Linker stubs, recognised by their instructions. Each jumps through a word that the dynamic linker fills in. */
#pragma once

#include "base/util.h"

struct stub_code {
	uint16_t elf_machine;
	bool big_endian;
	struct span bytes;
	uint64_t address;
	uint64_t table_base; /* what i386 and powerpc keep in a register to reach that word */
};

struct stub {
	uint64_t start, end; /* of the instructions that were recognised, which the rest of the stub may follow */
	uint64_t slot;	     /* the word's address */
};

/* Finds the first stub at or after `*offset`, and moves that past it. */
bool next_stub(const struct stub_code *code, size_t *offset, struct stub *stub);
