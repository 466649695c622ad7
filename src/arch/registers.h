/* perf's names for sampled registers. Each function gives "unknown" where perf has no name. */
#pragma once

#include "arch/arch.h"

/* The bits of a register block's first word. */
enum { REGS_ABI_32 = 1, REGS_ABI_64 = 2, REGS_ABI_SIMD = 4 };

enum {
	X86_FIRST_EXTENDED_REGISTER = 24, /* R16, with REGS_ABI_SIMD */
	X86_FIRST_XMM_HALF = 32,	  /* without it: two bits for each of XMM0 to XMM15 */
};

/* `number` is a bit of attr.sample_regs_user or sample_regs_intr; what it means on x86 depends on `abi`. */
const char *register_name(enum arch arch, uint64_t abi, uint32_t number);
/* The class of a vector or predicate register that is `words` 64-bit words wide, such as "YMM" or "OPMASK". */
const char *vector_register_name(enum arch arch, uint32_t words);
const char *predicate_register_name(enum arch arch, uint32_t words);
