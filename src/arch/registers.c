#include "arch/registers.h"

#define UNKNOWN "unknown"

static const char *const x86_names[] = {
	"AX",	 "BX",	  "CX",	   "DX",    "SI",	   "DI",    "BP",    "SP",    "IP",    "FLAGS",
	"CS",	 "SS",	  "DS",	   "ES",    "FS",	   "GS",    "R8",    "R9",    "R10",   "R11",
	"R12",	 "R13",	  "R14",   "R15",   [32] = "XMM0", "XMM0",  "XMM1",  "XMM1",  "XMM2",  "XMM2",
	"XMM3",	 "XMM3",  "XMM4",  "XMM4",  "XMM5",	   "XMM5",  "XMM6",  "XMM6",  "XMM7",  "XMM7",
	"XMM8",	 "XMM8",  "XMM9",  "XMM9",  "XMM10",	   "XMM10", "XMM11", "XMM11", "XMM12", "XMM12",
	"XMM13", "XMM13", "XMM14", "XMM14", "XMM15",	   "XMM15",
};

/* With the SIMD ABI these replace the XMM halves. SSP was bit 41 in early versions of the kernel patches. */
static const char *const x86_extended_names[] = {
	[24] = "R16", "R17", "R18", "R19", "R20", "R21", "R22", "R23", "R24",
	"R25",	      "R26", "R27", "R28", "R29", "R30", "R31", "SSP", "SSP",
};

static const char *const arm_names[] = {
	"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

static const char *const arm64_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	    "x10", "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	    "x22", "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "lr",	 "sp",	"pc",  [46] = "vg",
};

static const char *const powerpc_names[] = {
	"r0",	 "r1",	  "r2",	   "r3",    "r4",   "r5",   "r6",    "r7",   "r8",    "r9",    "r10",	  "r11",
	"r12",	 "r13",	  "r14",   "r15",   "r16",  "r17",  "r18",   "r19",  "r20",   "r21",   "r22",	  "r23",
	"r24",	 "r25",	  "r26",   "r27",   "r28",  "r29",  "r30",   "r31",  "nip",   "msr",   "orig_r3", "ctr",
	"link",	 "xer",	  "ccr",   "softe", "trap", "dar",  "dsisr", "sier", "mmcra", "mmcr0", "mmcr1",	  "mmcr2",
	"mmcr3", "sier2", "sier3", "pmc1",  "pmc2", "pmc3", "pmc4",  "pmc5", "pmc6",  "sdar",  "siar",
};

static const char *const s390_names[] = {
	"R0",  "R1",  "R2",   "R3",   "R4",   "R5",   "R6",   "R7",   "R8",   "R9",  "R10", "R11",
	"R12", "R13", "R14",  "R15",  "FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5", "FP6", "FP7",
	"FP8", "FP9", "FP10", "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC",
};

static const char *const riscv_names[] = {
	"pc", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
	"a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

static const char *const mips_names[] = {
	"PC",  "$1",  "$2",  "$3",  "$4",  "$5",  "$6",	 "$7",	"$8",  "$9",  "$10", "$11",	   "$12", "$13", "$14",
	"$15", "$16", "$17", "$18", "$19", "$20", "$21", "$22", "$23", "$24", "$25", [28] = "$28", "$29", "$30", "$31",
};

static const char *const loongarch_names[] = {
	"PC",	"%r1",	"%r2",	"%r3",	"%r4",	"%r5",	"%r6",	"%r7",	"%r8",	"%r9",	"%r10",
	"%r11", "%r12", "%r13", "%r14", "%r15", "%r16", "%r17", "%r18", "%r19", "%r20", "%r21",
	"%r22", "%r23", "%r24", "%r25", "%r26", "%r27", "%r28", "%r29", "%r30", "%r31",
};

const char *register_name(enum arch arch, uint64_t abi, uint32_t number)
{
	switch (arch) {
	case ARCH_X86:
		if (abi & REGS_ABI_SIMD && number >= X86_FIRST_EXTENDED_REGISTER)
			return NAME_AT(x86_extended_names, number, UNKNOWN);
		return NAME_AT(x86_names, number, UNKNOWN);
	case ARCH_ARM:
		return NAME_AT(arm_names, number, UNKNOWN);
	case ARCH_ARM64:
		return NAME_AT(arm64_names, number, UNKNOWN);
	case ARCH_POWERPC:
		return NAME_AT(powerpc_names, number, UNKNOWN);
	case ARCH_S390:
		return NAME_AT(s390_names, number, UNKNOWN);
	case ARCH_RISCV:
		return NAME_AT(riscv_names, number, UNKNOWN);
	case ARCH_MIPS:
		return NAME_AT(mips_names, number, UNKNOWN);
	case ARCH_LOONGARCH:
		return NAME_AT(loongarch_names, number, UNKNOWN);
	case ARCH_UNKNOWN:
		break;
	}
	return UNKNOWN;
}

const char *vector_register_name(enum arch arch, uint32_t words)
{
	static const char *const by_words[] = { [2] = "XMM", [4] = "YMM", [8] = "ZMM" };
	return arch == ARCH_X86 ? NAME_AT(by_words, words, UNKNOWN) : UNKNOWN;
}

const char *predicate_register_name(enum arch arch, uint32_t words)
{
	return arch == ARCH_X86 && words == 1 ? "OPMASK" : UNKNOWN;
}
