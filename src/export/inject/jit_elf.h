/* An ELF file of one piece of JIT code, with its symbol, its lines and its unwind table. */
#pragma once

#include "file/write/packer.h"
#include "symbols/jit/jit.h"

/* Both in the file and as an address. */
enum { JIT_TEXT_OFFSET = 0x80 };

/* What to take off the offsets of a dump's lines. */
uint64_t jit_line_bias(const struct object *dump);
/* Fills the empty `file`, and gives its build id. */
struct build_id pack_jit_elf(struct packer *file, const struct jit_code *code, uint64_t line_bias);
/* How much of the file, from its text on, is in the process's memory. */
uint64_t jit_mapped_size(const struct jit_code *code);
