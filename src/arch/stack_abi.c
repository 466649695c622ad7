#include "arch/stack_abi.h"

#include <elf.h>

#include "base/cursor.h"

#define FIRST_16 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define FIRST_32 FIRST_16, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

static const uint8_t x86_64_signal_order[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7 };
static const struct signal_return x86_64_signal_returns[] = {
	{ { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 }, 9, 16, 40, 168, x86_64_signal_order }, /* mov $15, %rax;
												   syscall */
	{},
};

static const struct stack_abi x86_64_abi = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.sampled = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.sampled_count = 17,
	.sampled_pc = 8,
	.sp = 7,
	.fp = 6,
	.link = NO_SLOT,
	.chain = CHAIN_RECORD_ON_TOP,
	.signal_returns = x86_64_signal_returns,
};

/* mov $119, %eax after a pop, or mov $173, %eax; then int $0x80. */
static const uint8_t i386_signal_order[] = { 7, 6, 5, 4, 3, 2, 1, 0 };
static const struct signal_return i386_signal_returns[] = {
	{ { 0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80 }, 8, 8, 20, 60, i386_signal_order },
	{ { 0xb8, 173, 0, 0, 0, 0xcd, 0x80 }, 7, 8, 176, 216, i386_signal_order },
	{},
};

static const struct stack_abi i386_abi = {
	.elf_machine = EM_386,
	.word_size = 4,
	.sampled = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.sampled_count = 9,
	.sampled_pc = 8,
	.sp = 4,
	.fp = 5,
	.link = NO_SLOT,
	.chain = CHAIN_RECORD_ON_TOP,
	.system_call_depth = 12,
	.signal_returns = i386_signal_returns,
};

static const struct signal_return arm64_signal_returns[] = {
	{ { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 }, 8, 32, 312, 568 }, /* mov x8, #139; svc #0 */
	{},
};

static const struct stack_abi arm64_abi = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.sampled = { FIRST_32, 46 },
	.sampled_count = 33,
	.sampled_pc = 32,
	.extra_register = 46, /* the vector length, on which the size of an SVE frame depends */
	.sp = 31,
	.fp = 29,
	.link = 30,
	.chain = CHAIN_RECORD_ANYWHERE,
	.chain_flaw = CHAIN_LACKS_LINK,
	.signs_returns = true,
	.signal_returns = arm64_signal_returns,
};

/* mov r7, #119 (sigreturn) or #173 (rt_sigreturn), then svc: as Arm, Thumb and Thumb-2 code. */
static const struct signal_return arm_signal_returns[] = {
	{ { 0x77, 0x70, 0xa0, 0xe3 }, 4, 15, 32, 92 },
	{ { 0xad, 0x70, 0xa0, 0xe3 }, 4, 15, 160, 220 },
	{ { 0x77, 0x27, 0x00, 0xdf }, 4, 15, 32, 92 },
	{ { 0xad, 0x27, 0x00, 0xdf }, 4, 15, 160, 220 },
	{ { 0x4f, 0xf0, 0x77, 0x07, 0x00, 0xdf }, 6, 15, 32, 92 },
	{ { 0x4f, 0xf0, 0xad, 0x07, 0x00, 0xdf }, 6, 15, 160, 220 },
	{},
};

#define ARM_ABI(pc)                                                                                                    \
	{                                                                                                              \
		.elf_machine = EM_ARM, .word_size = 4, .sampled = { FIRST_16 }, .sampled_count = 15,                   \
		.sampled_pc = (pc), .sp = 13, .fp = 11, .link = 14, .chain = CHAIN_RECORD_ANYWHERE,                    \
		.mode_in_low_bit = true, .signal_returns = arm_signal_returns,                                         \
	}

static const struct stack_abi arm_abi = ARM_ABI(15), arm_on_arm64_abi = ARM_ABI(32);

static const struct stack_abi ppc64_abi = {
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.sampled = { FIRST_32, 36 },
	.sampled_count = 33,
	.sampled_pc = 32,
	.extra_register = 65,
	.sp = 1,
	.fp = NO_SLOT,
	.link = SLOT_EXTRA,
	.chain = CHAIN_BACK_LINK,
	.chain_flaw = CHAIN_HAS_STALE_LINK,
	.link_saved_at = 16,
};

static const struct signal_return s390x_signal_returns[] = {
	{ { 0x0a, 0x77 }, 2, 16, 192, 184 }, /* svc 119 */
	{ { 0x0a, 0xad }, 2, 16, 352, 344 }, /* svc 173 */
	{},
};

static const struct stack_abi s390x_abi = {
	.elf_machine = EM_S390,
	.word_size = 8,
	/* Leaf functions park general registers in floating-point ones, which DWARF numbers even ones first. */
	.sampled = { FIRST_16, 16, 18, 20, 22, 17, 19, 21, 23, 24, 26, 28, 30, 25, 27, 29, 31 },
	.sampled_count = 32,
	.sampled_pc = 33,
	.sp = 15,
	.fp = NO_SLOT,
	.link = 14,
	.cfa_bias = 160,
	.chain = CHAIN_BACK_LINK,
	.link_saved_at = 112,
	.signal_returns = s390x_signal_returns,
};

const struct stack_abi *stack_abi_of_task(enum arch arch, bool is_32_bit)
{
	switch (arch) {
	case ARCH_X86:
		return is_32_bit ? &i386_abi : &x86_64_abi;
	case ARCH_ARM:
		return &arm_abi;
	case ARCH_ARM64:
		return is_32_bit ? &arm_on_arm64_abi : &arm64_abi;
	case ARCH_POWERPC:
		return is_32_bit ? NULL : &ppc64_abi;
	case ARCH_S390:
		return is_32_bit ? NULL : &s390x_abi;
	default:
		return NULL;
	}
}

const struct stack_abi *stack_abi_of_binary(uint32_t elf_machine)
{
	const struct stack_abi *abi = stack_abi_of_task(arch_from_elf_machine(elf_machine), elf_machine == EM_386);
	return abi && abi->elf_machine == elf_machine ? abi : NULL;
}

enum stub_effect { STUB_PASSES, STUB_PUSHES, STUB_PUSHES_LINK_MAP };

/* All that the linkers put before the last jump of an x86 stub. */
static const struct x86_stub_instruction {
	const char *opcode;
	uint8_t size;
	enum stub_effect effect;
} x86_stub_instructions[] = {
	{ "\xf3\x0f\x1e", 4, STUB_PASSES },	 /* endbr */
	{ "\xf2", 1, STUB_PASSES },		 /* bnd */
	{ "\xff\x25", 6, STUB_PASSES },		 /* jmp *address */
	{ "\xff\xa3", 6, STUB_PASSES },		 /* jmp *offset(%ebx) */
	{ "\x68", 5, STUB_PUSHES },		 /* push $index */
	{ "\x41\x53", 2, STUB_PUSHES },		 /* push %r11 */
	{ "\x51", 1, STUB_PUSHES },		 /* push %ecx */
	{ "\xff\x35", 6, STUB_PUSHES_LINK_MAP }, /* push address */
	{ "\xff\xb3", 6, STUB_PUSHES_LINK_MAP }, /* push offset(%ebx) */
};

static const struct x86_stub_instruction *x86_stub_instruction_at(struct span stubs, uint64_t offset)
{
	for (size_t i = 0; i < COUNT_OF(x86_stub_instructions); i++) {
		const struct x86_stub_instruction *known = &x86_stub_instructions[i];
		if (offset + known->size <= stubs.size &&
		    memcmp(stubs.data + offset, known->opcode, strlen(known->opcode)) == 0)
			return known;
	}
	return NULL;
}

static uint32_t x86_stub_pushes(struct span stubs, uint64_t offset)
{
	enum { STUB_SIZE = 16 };
	uint32_t pushes = 0;
	for (uint64_t at = offset - offset % STUB_SIZE; at <= offset;) {
		const struct x86_stub_instruction *instruction = x86_stub_instruction_at(stubs, at);
		if (!instruction)
			break;
		/* The link map goes on top of the index, which another stub may have pushed. */
		if (instruction->effect == STUB_PUSHES_LINK_MAP)
			pushes = 1;
		pushes += at < offset && instruction->effect != STUB_PASSES;
		at += instruction->size;
	}
	return pushes;
}

/* Only the first stub, which calls the dynamic linker, pushes. */
static bool first_stub_has_pushed(struct span stubs, uint64_t offset, uint32_t push, uint32_t stub_size)
{
	struct cursor in = cursor_over(stubs, false);
	while (offset < stub_size && cursor_position(&in) < offset && !cursor_overran(&in))
		if (cursor_u32(&in) == push)
			return true;
	return false;
}

uint32_t stack_abi_stub_depth(const struct stack_abi *abi, struct span stubs, uint64_t offset)
{
	switch (abi->elf_machine) {
	case EM_386:
	case EM_X86_64:
		return x86_stub_pushes(stubs, offset) * abi->word_size;
	case EM_AARCH64:
		return first_stub_has_pushed(stubs, offset, 0xa9bf7bf0, 32) ? 16 : 0; /* stp x16, x30, [sp, #-16]! */
	case EM_ARM:
		return first_stub_has_pushed(stubs, offset, 0xe52de004, 20) ? 4 : 0; /* push {lr} */
	default:
		return 0;
	}
}
