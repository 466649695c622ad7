/*
 * Each powerpc instruction is assembled in both byte orders, decoded, and its steps are run on known registers. The
 * expected values follow the Power ISA's definitions.
 */
#include "arch/decoder.h"
#include "support/programs.h"

#define R4 INT64_C(0x123456789abcdef0)
#define R5 INT64_C(0x70)
#define R6 INT64_C(-3)
#define R0 INT64_C(0x999)
#define LOADED INT64_C(0x10ad)
#define CLOBBERED INT64_C(0xc10b)
#define UNTOUCHED INT64_C(0x3333333333333333)
#define HERE INT64_C(0x10000)

struct example {
	const char *text;
	int64_t r3; /* afterwards */
	int64_t address;
	uint32_t width;
	uint8_t flags;
	bool updates; /* r4 gets the address */
};

#define READS(text, address, width)                                                                                    \
	{                                                                                                              \
		text, LOADED, address, width, MEMORY_READ                                                              \
	}
#define READS_SIGNED(text, address, width)                                                                             \
	{                                                                                                              \
		text, LOADED, address, width, MEMORY_READ | MEMORY_SIGNED                                              \
	}
#define READS_OPAQUE(text, address, width)                                                                             \
	{                                                                                                              \
		text, CLOBBERED, address, width, MEMORY_READ                                                           \
	}
#define READS_FLOAT(text, address, width)                                                                              \
	{                                                                                                              \
		text, UNTOUCHED, address, width, MEMORY_READ | MEMORY_FLOAT                                            \
	}
#define WRITES(text, address, width)                                                                                   \
	{                                                                                                              \
		text, UNTOUCHED, address, width, MEMORY_WRITE                                                          \
	}
#define WRITES_FLOAT(text, address, width)                                                                             \
	{                                                                                                              \
		text, UNTOUCHED, address, width, MEMORY_WRITE | MEMORY_FLOAT                                           \
	}

static const struct example examples[] = {
	{ "addi 3,4,-8", R4 - 8 },
	{ "addi 3,0,5", 5 },
	{ "addic 3,4,16", R4 + 16 },
	{ "addic 3,0,1", R0 + 1 },
	{ "addic. 3,4,-1", R4 - 1 },
	{ "addis 3,4,-2", R4 - 0x20000 },
	{ "addis 3,0,1", 0x10000 },
	{ "subfic 3,5,100", 100 - R5 },
	{ "mulli 3,5,-96", R5 * -96 },
	{ "add 3,4,5", R4 + R5 },
	{ "addc 3,4,5", R4 + R5 },
	{ "subf 3,5,4", R4 - R5 },
	{ "subfc 3,5,4", R4 - R5 },
	{ "neg 3,5", -R5 },
	{ "mulld 3,5,6", R5 *R6 },
	{ "mullw 3,5,5", R5 *R5 },
	{ "maddld 3,5,6,4", R5 *R6 + R4 },
	{ "divd 3,4,5", CLOBBERED },
	{ "adde 3,4,5", CLOBBERED },
	{ "modsd 3,4,5", CLOBBERED },
	{ "mr 3,4", R4 },
	{ "mr. 3,4", R4 },
	{ "not 3,4", ~R4 },
	{ "ori 3,4,0xf", R4 | 0xf },
	{ "oris 3,5,0x8000", R5 | 0x80000000 },
	{ "andi. 3,4,0xff00", R4 & 0xff00 },
	{ "andis. 3,4,0xff00", R4 & 0xff000000 },
	{ "and 3,4,5", R4 &R5 },
	{ "sld 3,4,5", CLOBBERED },
	{ "slwi 3,4,4", 0xabcdef00 },
	{ "srwi 3,4,8", 0x9abcde },
	{ "rlwinm 3,4,28,28,31", 0xf },
	{ "rlwimi 3,4,0,24,31", 0x33333333333333f0 },
	{ "sldi 3,4,4", 0x23456789abcdef00 },
	{ "srdi 3,4,32", 0x12345678 },
	{ "clrldi 3,4,32", 0x9abcdef0 },
	{ "rldic 3,4,4,28", 0x9abcdef00 },
	{ "rldimi 3,4,32,0", (int64_t)0x9abcdef033333333 },
	{ "sradi 3,6,1", -2 },
	{ "srawi 3,4,4", (int32_t)0x9abcdef0 >> 4 },
	{ "extsb 3,4", (int8_t)0xf0 },
	{ "extsh 3,4", (int16_t)0xdef0 },
	{ "extsw 3,4", (int32_t)0x9abcdef0 },
	{ "extswsli 3,4,3", (int32_t)0x9abcdef0 * INT64_C(8) },
	{ "isel 3,4,4,2", R4 },
	{ "isel 3,0,5,2", 0 },
	{ "mfvsrd 3,1", CLOBBERED },
	{ "fadd 3,4,5", UNTOUCHED },
	{ "addpcis 3,-1", HERE + 4 - 0x10000 },
	{ "paddi 3,4,-100000,0", R4 - 100000 },
	{ "paddi 3,0,64,1", HERE + 64 },

	READS("lbz 3,-1(4)", R4 - 1, 1),
	READS("lhz 3,2(4)", R4 + 2, 2),
	READS_SIGNED("lha 3,2(4)", R4 + 2, 2),
	READS("lwz 3,5(0)", 5, 4),
	READS_SIGNED("lwa 3,-56(4)", R4 - 56, 4),
	READS("ld 3,-8(4)", R4 - 8, 8),
	READS_OPAQUE("lq 2,-16(4)", R4 - 16, 16),
	WRITES("stb 3,1(4)", R4 + 1, 1),
	WRITES("sth 3,2(4)", R4 + 2, 2),
	WRITES("stw 3,4(4)", R4 + 4, 4),
	WRITES("std 3,8(4)", R4 + 8, 8),
	WRITES("stq 2,8(4)", R4 + 8, 16),
	READS_FLOAT("lfs 3,4(4)", R4 + 4, 4),
	READS_FLOAT("lfd 3,8(4)", R4 + 8, 8),
	WRITES_FLOAT("stfs 3,4(4)", R4 + 4, 4),
	WRITES_FLOAT("stfd 3,8(4)", R4 + 8, 8),
	READS_FLOAT("lxsd 3,8(4)", R4 + 8, 8),
	READS_FLOAT("lxssp 3,8(4)", R4 + 8, 4),
	WRITES_FLOAT("stxsd 3,8(4)", R4 + 8, 8),
	WRITES_FLOAT("stxssp 3,8(4)", R4 + 8, 4),
	READS_FLOAT("lxv 35,-32(4)", R4 - 32, 16),
	WRITES_FLOAT("stxv 35,32(4)", R4 + 32, 16),
	READS_FLOAT("lxvp 2,32(4)", R4 + 32, 32),
	WRITES_FLOAT("stxvp 2,32(4)", R4 + 32, 32),

	{ "lbzu 3,4(4)", LOADED, R4 + 4, 1, MEMORY_READ, true },
	{ "ldu 3,-8(4)", LOADED, R4 - 8, 8, MEMORY_READ, true },
	{ "stdu 3,-64(4)", UNTOUCHED, R4 - 64, 8, MEMORY_WRITE, true },
	{ "lfdu 3,8(4)", UNTOUCHED, R4 + 8, 8, MEMORY_READ | MEMORY_FLOAT, true },
	{ "lwzux 3,4,5", LOADED, R4 + R5, 4, MEMORY_READ, true },
	{ "lwaux 3,4,5", LOADED, R4 + R5, 4, MEMORY_READ | MEMORY_SIGNED, true },
	{ "stdux 3,4,5", UNTOUCHED, R4 + R5, 8, MEMORY_WRITE, true },

	READS("lbzx 3,4,5", R4 + R5, 1),
	READS("ldx 3,0,4", R4, 8),
	READS_SIGNED("lwax 3,4,5", R4 + R5, 4),
	WRITES("sthx 3,4,5", R4 + R5, 2),
	WRITES("stdx 3,4,5", R4 + R5, 8),
	READS_FLOAT("lfsx 3,4,5", R4 + R5, 4),
	READS("lbarx 3,0,4", R4, 1),
	READS("lharx 3,0,4", R4, 2),
	READS("lwarx 3,0,4", R4, 4),
	READS("ldarx 3,4,5", R4 + R5, 8),
	WRITES("stbcx. 3,0,4", R4, 1),
	WRITES("sthcx. 3,0,4", R4, 2),
	WRITES("stwcx. 3,0,4", R4, 4),
	WRITES("stdcx. 3,0,4", R4, 8),
	READS_OPAQUE("lhbrx 3,0,4", R4, 2),
	READS_OPAQUE("lwbrx 3,0,4", R4, 4),
	READS_OPAQUE("ldbrx 3,0,4", R4, 8),
	WRITES("sthbrx 3,0,4", R4, 2),
	WRITES("stwbrx 3,0,4", R4, 4),
	WRITES("stdbrx 3,0,4", R4, 8),
	READS_FLOAT("lvx 3,4,5", R4 + R5, 16),
	READS_FLOAT("lxvx 3,4,5", R4 + R5, 16),
	READS_FLOAT("lxvd2x 3,4,5", R4 + R5, 16),
	READS_FLOAT("lxvl 3,4,5", R4, 16),
	READS_FLOAT("lxsdx 3,4,5", R4 + R5, 8),
	READS_FLOAT("lfiwax 3,0,4", R4, 4),
	READS_FLOAT("lfiwzx 3,0,4", R4, 4),
	WRITES_FLOAT("stvx 3,4,5", R4 + R5, 16),
	WRITES_FLOAT("stxvx 3,4,5", R4 + R5, 16),
	WRITES_FLOAT("stxvd2x 3,4,5", R4 + R5, 16),
	WRITES_FLOAT("stxsdx 3,4,5", R4 + R5, 8),
	WRITES_FLOAT("stfiwx 3,0,4", R4, 4),

	READS("pld 3,-1000000(4),0", R4 - 1000000, 8),
	READS("pld 3,4096(0),1", HERE + 4096, 8),
	READS("plwz 3,70000(4),0", R4 + 70000, 4),
	READS_SIGNED("plwa 3,70001(4),0", R4 + 70001, 4),
	READS_FLOAT("plfd 3,-8(0),1", HERE - 8, 8),
	READS_FLOAT("plxv 35,8(4),0", R4 + 8, 16),
	WRITES("pstb 3,70000(4),0", R4 + 70000, 1),
	WRITES("pstd 3,1(4),0", R4 + 1, 8),
};

static uint64_t run_step(const struct step *step, const uint64_t *registers)
{
	uint64_t a = registers[step->a], b = registers[step->b], constant = (uint64_t)step->constant;
	switch (step->kind) {
	case STEP_SUM:
		return a + b * (uint64_t)step->factor + constant;
	case STEP_MULTIPLY:
		return a * b;
	case STEP_BITS:
	case STEP_SIGNED: {
		uint64_t bits = (step->factor < 0 ? a >> -step->factor : a << step->factor) & constant;
		return step->kind == STEP_SIGNED ? (uint64_t)signed_field(bits, 0, 64 - __builtin_clzll(constant))
						 : bits;
	}
	case STEP_AND:
		return a & b;
	case STEP_MIX:
		return a | b | constant;
	case STEP_SELECT:
		return a;
	default:
		return LOADED;
	}
}

/* Each example has 8 bytes. */
static struct span assemble(bool big_endian)
{
	static struct span made[2];
	if (!made[big_endian].data) {
		const char *source = "", *code = temp_path("code");
		for (size_t i = 0; i < COUNT_OF(examples); i++)
			source = textf("%s%s\n.balign 8\n", source, examples[i].text);
		tool_output("powerpc64le-linux-gnu-objcopy", "-Obinary", "-j.text",
			    compile("powerpc64le-linux-gnu-as", "examples.s", source, "-mpower10",
				    big_endian ? "-mbig" : "-mlittle"),
			    code);
		made[big_endian] = read_bytes(code);
	}
	return made[big_endian];
}

static void check_in_order(const struct example *example, bool big_endian)
{
	struct instruction decoded;
	struct span code = { assemble(big_endian).data + 8 * (example - examples), 8 };
	decode_instruction(decoder_of(ARCH_POWERPC), code, big_endian, HERE, &decoded);
	assert_int_equal(decoded.size, example->text[0] == 'p' ? 8 : 4);

	uint64_t registers[REG_UNKNOWN + 1] = { [0] = R0, [3] = UNTOUCHED, R4, R5, R6 };
	const struct memory_operand *memory = &decoded.memory;
	assert_int_equal(memory->flags, example->flags);
	assert_int_equal(memory->width, example->width);
	assert_int_equal(registers[memory->base] + registers[memory->index] + memory->displacement, example->address);
	for (const struct step *step = decoded.steps; step < decoded.steps + decoded.step_count; step++)
		if (step->target < REG_WRITABLE_COUNT)
			registers[step->target] = run_step(step, registers);
	assert_int_equal(decoded.clobbers & BIT(3) ? CLOBBERED : registers[3], example->r3);
	assert_int_equal(registers[4], example->updates ? example->address : R4);
}

static void check_example(void **state)
{
	check_in_order(*state, false);
	check_in_order(*state, true);
}

/* Also cut short, for all three decoders. */
TEST(any_bytes_decode_within_bounds)
{
	static const enum arch arches[] = { ARCH_POWERPC, ARCH_ARM64, ARCH_X86 };
	uint64_t seed = 1;
	for (size_t i = 0; i < 600000; i++) {
		uint64_t bytes[2] = { next_random(&seed), next_random(&seed) };
		struct span code = { (const uint8_t *)bytes, i % 7 ? 16 : 1 + i % 16 };
		struct instruction decoded;
		decode_instruction(decoder_of(arches[i % 3]), code, i & 1, HERE, &decoded);
		assert_in_range(decoded.size, 1, code.size);
		assert_in_range(decoded.step_count, 0, MAX_STEPS);
		assert_true(!decoded.memory.flags || decoded.memory.width);
		for (const struct step *step = decoded.steps; step < decoded.steps + decoded.step_count; step++) {
			assert_true(MAX(step->target, MAX(step->a, step->b)) <= REG_UNKNOWN);
			assert_true((step->kind != STEP_BITS && step->kind != STEP_SIGNED) || abs(step->factor) < 64);
		}
	}
}

int main(void)
{
	struct CMUnitTest tests[COUNT_OF(examples) + 1] = { cmocka_unit_test(any_bytes_decode_within_bounds) };
	for (size_t i = 0; i < COUNT_OF(examples); i++)
		tests[i + 1] =
			(struct CMUnitTest){ examples[i].text, check_example, .initial_state = (void *)&examples[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
