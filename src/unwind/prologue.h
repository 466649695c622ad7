/*
 * Of a blocked thread, a recorder without privileges learns only the stack pointer and the program counter. A function
 * whose tables need the frame pointer then has its frame record searched for. Its locals may hold stale records, so
 * the search starts above them.
 */
#pragma once

#include "arch/arch.h"

/* How far below its frame pointer a function has put its stack pointer, at the least. `code` is its start. */
uint64_t prologue_depth(enum arch arch, struct span code, bool big_endian, uint8_t sp, uint8_t fp);
