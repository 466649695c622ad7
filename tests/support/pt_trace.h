/* Intel PT traces for tests, of one small program. The packets are written by the SDM, with none of the decoder. */
#pragma once

#include "support/builder.h"

/*
 * The program, by its offsets:
 *
 *	00 nop           0a syscall        11 nop (OUTER)
 *	01 nop (LOOP)    0c nop            12 call INNER
 *	02 call OUTER    0d jmp *%rax      17 ret
 *	07 nop           0f jmp 0f (SPIN)  18 rex.w nop (INNER), which in 32-bit code is two instructions
 *	08 jne LOOP                        1a ret
 */
extern const struct span pt_program;
enum {
	PT_START = 0x1000,
	PT_LOOP = 0x1001,
	PT_AFTER_SYSCALL = 0x100c,
	PT_SPIN = 0x100f,
	PT_OUTER = 0x1011,
	PT_INNER = 0x1018
};

/* An ELF file whose one segment has the program at this address. */
struct span pt_program_file(uint64_t address);

/* The --symfs that has it. */
const char *pt_root(void);

/* A tick is a nanosecond, an MTC comes every 80, and the nominal ratio is 20. */
struct pt_setup {
	bool per_cpu, snapshot, cycles, timeless, without_nominal_ratio, without_clock;
};

/* Process 7, "demo", has the program mapped at PT_START. */
#define pt_builder_new(...) pt_builder_of((struct pt_setup){ __VA_ARGS__ })
struct builder *pt_builder_of(struct pt_setup setup);

/*
 * Words, each a packet; numbers are hexadecimal. "TTN" is a TNT; "tip:A", "pge:A", "pgd", "pgd:A" and "fup:A" have
 * whole addresses and "tip16:A" a short one; "psb:TIME" or "psb:TIME,A" is a whole PSB+; "tsc:N", "mtc:N", "cyc:N",
 * "cbr:N" and "ovf" are themselves; "x:0283" is these bytes.
 */
void put_pt(struct out *trace, const char *format, ...) PRINTF_LIKE(2);
/* Of thread 7 if the CPU is -1. */
void build_pt_buffer(struct builder *builder, int32_t cpu, uint64_t offset, struct span trace);
struct span pt_bytes(const char *words);
