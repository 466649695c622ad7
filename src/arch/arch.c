#include "arch/arch.h"

#include <elf.h>
#include <fnmatch.h>

enum { ELF_MACHINE_LOONGARCH = 258 };

enum arch arch_from_name(const char *name)
{
	static const struct {
		const char *pattern;
		enum arch arch;
	} names[] = {
		{ "x86*", ARCH_X86 },
		{ "i?86", ARCH_X86 },
		{ "aarch64*", ARCH_ARM64 },
		{ "arm64*", ARCH_ARM64 },
		{ "arm*", ARCH_ARM },
		{ "ppc*", ARCH_POWERPC },
		{ "powerpc*", ARCH_POWERPC },
		{ "s390*", ARCH_S390 },
		{ "riscv*", ARCH_RISCV },
		{ "mips*", ARCH_MIPS },
		{ "loongarch*", ARCH_LOONGARCH },
	};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (fnmatch(names[i].pattern, name, 0) == 0)
			return names[i].arch;
	return ARCH_UNKNOWN;
}

enum arch arch_from_elf_machine(uint32_t machine)
{
	switch (machine) {
	case EM_386:
	case EM_X86_64:
		return ARCH_X86;
	case EM_ARM:
		return ARCH_ARM;
	case EM_AARCH64:
		return ARCH_ARM64;
	case EM_PPC:
	case EM_PPC64:
		return ARCH_POWERPC;
	case EM_S390:
		return ARCH_S390;
	case EM_RISCV:
		return ARCH_RISCV;
	case EM_MIPS:
		return ARCH_MIPS;
	case ELF_MACHINE_LOONGARCH:
		return ARCH_LOONGARCH;
	default:
		return ARCH_UNKNOWN;
	}
}
