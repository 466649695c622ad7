/* The architecture of a recording or a binary. It never comes from the reading host. */
#pragma once

#include "base/util.h"

/* Zydis runs on little-endian hosts only. */
#define HOST_DECODES_X86 (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* A recorder's name for its machine does not tell 32-bit tasks from 64-bit ones, so some families are one value. */
enum arch {
	ARCH_UNKNOWN,
	ARCH_X86,
	ARCH_ARM,
	ARCH_ARM64,
	ARCH_POWERPC,
	ARCH_S390,
	ARCH_RISCV,
	ARCH_MIPS,
	ARCH_LOONGARCH,
};

/* From uname's machine field, such as "x86_64" or "armv7l". */
enum arch arch_from_name(const char *name);
enum arch arch_from_elf_machine(uint32_t machine);
