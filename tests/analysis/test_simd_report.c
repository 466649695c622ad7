#include "arch/x86_vector.h"
#include "support/builder.h"
#include "support/functions.h"

/* Lanes, mask, float width and float sources are as the instruction set manuals give them. */
static const struct {
	const char *text;
	char code[16];
	struct vector_use use;
} instructions[] = {
	{ "addss xmm1, xmm2", "\xf3\x0f\x58\xca", { 1, 0, 32, 2, { 1, 2 } } },
	{ "roundps xmm1, xmm2, 1", "\x66\x0f\x3a\x08\xca\x01", { 4, 0, 32, 1, { 2 } } },
	{ "sqrtpd xmm1, xmm2", "\x66\x0f\x51\xca", { 2, 0, 64, 1, { 2 } } },
	{ "cvtps2pd xmm1, xmm2", "\x0f\x5a\xca", { 2, 0, 32, 1, { 2 } } },
	{ "cvtsi2sd xmm1, rax", "\xf2\x48\x0f\x2a\xc8", { 1, 0 } },
	{ "cvttsd2si rax, xmm2", "\xf2\x48\x0f\x2c\xc2", { 1, 0, 64, 1, { 2 } } },
	{ "movaps xmm1, xmm2", "\x0f\x28\xca", { 0, 0 } },
	{ "andps xmm1, xmm2", "\x0f\x54\xca", { 0, 0 } },
	{ "add rax, rbx", "\x48\x01\xd8", { 0, 0 } },
	{ "vucomisd xmm1, xmm2", "\xc5\xf9\x2e\xca", { 1, 0, 64, 2, { 1, 2 } } },
	{ "vaddss xmm1, xmm2, xmm3", "\xc5\xea\x58\xcb", { 1, 0, 32, 2, { 2, 3 } } },
	{ "vsqrtss xmm1, xmm2, xmm3", "\xc5\xea\x51\xcb", { 1, 0, 32, 1, { 3 } } },
	{ "vmulpd ymm1, ymm2, [rax]", "\xc5\xed\x59\x08", { 4, 0, 64, 1, { 2 }, .hidden_float = true } },
	{ "vfmadd231ps ymm1, ymm2, ymm3", "\xc4\xe2\x6d\xb8\xcb", { 8, 0, 32, 3, { 1, 2, 3 } } },
	{ "vcvtph2ps ymm1, xmm2", "\xc4\xe2\x7d\x13\xca", { 8, 0, 16, 1, { 2 } } },
	{ "vaddps zmm1{k1}, zmm2, zmm30", "\x62\x91\x6c\x49\x58\xce", { 16, 1, 32, 2, { 2, 30 } } },
	{ "vaddps zmm1, zmm2, zmm3", "\x62\xf1\x6c\x48\x58\xcb", { 16, 0, 32, 2, { 2, 3 } } },
	{ "vfmadd231pd zmm1{k2}, zmm2, zmm3", "\x62\xf2\xed\x4a\xb8\xcb", { 8, 2, 64, 3, { 1, 2, 3 } } },
	{ "vaddsd xmm1{k1}, xmm2, xmm3", "\x62\xf1\xef\x09\x58\xcb", { 1, 1, 64, 2, { 2, 3 } } },
	{ "vcmpps k2{k3}, ymm2, ymm3, 1", "\x62\xf1\x6c\x2b\xc2\xd3\x01", { 8, 3, 32, 2, { 2, 3 } } },
	{ "vcvtpd2ps xmm1{k1}, xmm2", "\x62\xf1\xfd\x09\x5a\xca", { 2, 1, 64, 1, { 2 } } },
	{ "vaddph zmm1{k1}{z}, zmm2, zmm3", "\x62\xf5\x6c\xc9\x58\xcb", { 32, 1, 16, 2, { 2, 3 } } },
	{ "vbroadcastss zmm1{k1}, xmm2", "\x62\xf2\x7d\x49\x18\xca", { 16, 1 } },
	{ "vmovss xmm1{k1}, [rax]", "\x62\xf1\x7e\x09\x10\x08", { 1, 1 } },
	{ "vmovdqu8 zmm1{k7}, [rax]", "\x62\xf1\x7f\x4f\x6f\x08", { 64, 7 } },
	{ "vmovdqu8 [rax]{k1}, ymm1", "\x62\xf1\x7f\x29\x7f\x08", { 32, 1 } },
	{ "vpmovqb xmm1{k1}, xmm2", "\x62\xf2\x7e\x09\x32\xd1", { 2, 1 } },
	{ "vpackssdw zmm1{k1}, zmm2, zmm3", "\x62\xf1\x6d\x49\x6b\xcb", { 32, 1 } },
	{ "vpminsd zmm1{k1}, zmm2, zmm3", "\x62\xf2\x6d\x49\x39\xcb", { 16, 1 } },
	{ "vextractf32x4 xmm1{k1}, zmm2, 1", "\x62\xf3\x7d\x49\x19\xd1\x01", { 4, 1 } },
	{ "vgatherqps xmm1{k1}, [rax+xmm2*4]", "\x62\xf2\x7d\x09\x93\x0c\x90", { 2, 1 } },
	{ "vpscatterdd [rax+zmm2*4]{k1}, zmm1", "\x62\xf2\x7d\x49\xa0\x0c\x90", { 16, 1 } },
	{ "vpcmpeqb k2{k1}, ymm2, [rax]", "\x62\xf1\x6d\x29\x74\x10", { 32, 1 } },
	{ "vcvtne2ps2bf16 zmm1{k1}, zmm2, zmm3", "\x62\xf2\x6f\x49\x72\xcb", { 32, 1 } },
};

TEST(instructions_have_the_lanes_of_the_manuals)
{
	for (size_t i = 0; i < COUNT_OF(instructions); i++) {
		struct vector_use use = x86_vector_use(
			(struct span){ (const uint8_t *)instructions[i].code, sizeof instructions[i].code }, true);
		if (memcmp(&use, &instructions[i].use, sizeof use) != 0)
			fail_msg("%s: %u lanes, mask %u, %u sources of %u bits", instructions[i].text, use.lanes,
				 use.mask, use.float_count, use.float_bits);
	}
}

TEST(a_finished_instruction_counts_unless_it_destroyed_its_mask)
{
#define CODE(bytes)                                                                                                    \
	{                                                                                                              \
		(const uint8_t *)(bytes), sizeof(bytes) - 1                                                            \
	}
	const struct {
		const char *text;
		struct span code;
		uint8_t lanes;
	} cases[] = {
		{ "add rax, rbx; addss xmm1, xmm2", CODE("\x48\x01\xd8\xf3\x0f\x58\xca"), 1 },
		{ "addss xmm1, xmm2; add rax, rbx", CODE("\xf3\x0f\x58\xca\x48\x01\xd8"), 0 },
		{ "mov eax, a number that looks like addps", CODE("\xb8\x00\x0f\x58\xca"), 0 },
		{ "an invalid byte; addps xmm1, xmm2", CODE("\x06\x0f\x58\xca"), 4 },
		{ "cvtps2pd xmm1, xmm2", CODE("\x0f\x5a\xca"), 2 },
		{ "cvtps2pd xmm1, xmm1", CODE("\x0f\x5a\xc9"), 2 },
		{ "cmpps xmm1, xmm2, 1", CODE("\x0f\xc2\xca\x01"), 4 },
		{ "vcmpps k2{k3}, ymm2, ymm3, 1", CODE("\x62\xf1\x6c\x2b\xc2\xd3\x01"), 8 },
		{ "vcmpps k3{k3}, ymm2, ymm3, 1", CODE("\x62\xf1\x6c\x2b\xc2\xdb\x01"), 0 },
		{ "vgatherqps xmm1{k1}, [rax+xmm2*4]", CODE("\x62\xf2\x7d\x09\x93\x0c\x90"), 0 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		if (x86_finished_vector_use(cases[i].code, true).lanes != cases[i].lanes)
			fail_msg("%s: not %u lanes", cases[i].text, cases[i].lanes);
	}
}

enum { PID = 7, BIAS = 0x10000, VECTORS = 4, WORDS_PER_ZMM = 8, NO_LANE = -1 };
enum { DENORMAL = 1, QUIET_NAN = 0x7fc00000, INFINITE = 0x7f800000 };

static const char program_source[] =
	".macro function name\n.globl \\name\n.type \\name, @function\n\\name:\n.endm\n"
	"function masked\n vaddps %zmm3, %zmm2, %zmm1{%k1}\n nop\n.size masked, . - masked\n"
	"function scalar\n mulss %xmm2, %xmm1\n.size scalar, . - scalar\n"
	"function gain\n vmulps (%rax), %ymm2, %ymm1\n vaddps %ymm3, %ymm0, %ymm0\n nop\n.size gain, . - gain\n"
	"function copy\n vmovaps %zmm2, %zmm1\n.size copy, . - copy\n";

static const char *program(void)
{
#ifndef __x86_64__
	skip_because("the program is x86-64 code");
#endif
	return compile("gcc", "kernels.s", program_source, "-shared", "-nostdlib", "-g");
}

/* All registers are zero but k1 and one lane of zmm2. */
static void sample_at(struct builder *b, uint64_t address, uint64_t k1, int lane, uint64_t value)
{
	uint64_t vectors[VECTORS * WORDS_PER_ZMM] = { 0 };
	if (lane != NO_LANE)
		vectors[2 * WORDS_PER_ZMM + lane / 2] = value << lane % 2 * 32;
	build_sample(b, 0, .pid = PID, .ip = BIAS + address,
		     .user_regs = { .abi = REGS_ABI_64 | REGS_ABI_SIMD,
				    .vector_count = VECTORS,
				    .vector_words = WORDS_PER_ZMM,
				    .vectors = host_words(vectors, COUNT_OF(vectors)),
				    .predicate_count = 2,
				    .predicate_words = 1,
				    .predicates = WORDS(UINT64_MAX, k1) });
}

static struct builder *recording_of(const char *path, enum byte_order order)
{
	uint64_t masked = elf_symbol_address(path, "masked"), scalar = elf_symbol_address(path, "scalar");
	struct builder *b = builder_new(order);
	build_event(b, "cycles", .flags = PRECISE, .sample_type = USUAL_FIELDS | SAMPLE_REGS_USER,
		    .simd_regs_enabled = 1, .simd_vec_reg_qwords = WORDS_PER_ZMM, .simd_vec_reg_user = BIT(VECTORS) - 1,
		    .simd_pred_reg_qwords = 1, .simd_pred_reg_user = 3);
	build_program(b, PID, path, BIAS);
	sample_at(b, masked, 0xffffffff, 15, DENORMAL); /* 16 lanes: the mask's upper bits do not count */
	sample_at(b, masked, 0x000f, 4, DENORMAL);	/* 4 lanes, and the value is in none of them */
	sample_at(b, masked, 0x00f0, 5, QUIET_NAN);
	sample_at(b, masked, 0x00ff, 0, INFINITE);
	sample_at(b, masked + 6, 0, NO_LANE, 0);
	sample_at(b, scalar, 0, 0, DENORMAL);
	sample_at(b, scalar, 0, 1, QUIET_NAN);
	sample_at(b, elf_symbol_address(path, "copy"), 0, 0, QUIET_NAN);
	return b;
}

TEST(masks_and_operands_are_counted_by_function)
{
	const char *path = program();
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *text =
			perfsift_output("report", "--simd", "-i", builder_save(recording_of(path, order), AS_FILE));
		assert_text(squeeze(without_comments(text)),
			    "62.50% 5 80.00% 50.00% 80.00% 20.00% 20.00% kernels masked\n"
			    "25.00% 2 0.00% - 100.00% 50.00% 0.00% kernels scalar\n"
			    "12.50% 1 0.00% - 0.00% - - kernels copy\n");
	}
}

TEST(filters_and_the_percent_limit_apply)
{
	const char *path = builder_save(recording_of(program(), LITTLE), AS_FILE);
	assert_lacks(perfsift_output("report", "--simd", "--percent-limit", "20", "-i", path), "copy");
	assert_lacks(perfsift_output("report", "--simd", "--symbols", "scalar", "-i", path), "masked");
}

TEST(legacy_xmm_bits_serve_and_gaps_are_told)
{
	const char *path = program();
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .flags = PRECISE, .sample_type = USUAL_FIELDS | SAMPLE_REGS_INTR,
		    .sample_regs_intr = UINT64_C(0x3c) << 32);
	build_program(b, PID, path, BIAS);
	build_sample(b, 0, .pid = PID, .ip = BIAS + elf_symbol_address(path, "scalar"),
		     .intr_regs = { .values = WORDS(0, 0, QUIET_NAN, 0) });
	build_sample(b, 0, .pid = PID, .ip = BIAS + elf_symbol_address(path, "masked"),
		     .intr_regs = { .values = WORDS(0, 0, QUIET_NAN, 0) });
	struct outcome outcome = run_perfsift("report", "--simd", "-i", builder_save(b, AS_FILE));
	assert_contains(squeeze(outcome.out), "1 0.00% - 100.00% 0.00% 100.00% kernels scalar\n");
	assert_contains(squeeze(outcome.out), "1 0.00% - 100.00% 0-100% 0-100% kernels masked\n");
	assert_contains(outcome.err, "1 of the samples use registers that were not recorded in full");
}

TEST(a_recording_without_vectors_is_refused)
{
	struct outcome outcome = run_perfsift("report", "--simd", "-i", fixture_path("recorded/faults.data"));
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "has no x86 vector registers; record them with");
}

TEST(an_operand_that_is_not_in_the_sample_makes_a_range)
{
	const char *path = program();
	uint64_t gain = elf_symbol_address(path, "gain");
	struct builder *b = recording_of(path, LITTLE);
	sample_at(b, gain, 0, 0, DENORMAL);
	sample_at(b, gain, 0, NO_LANE, 0);
	sample_at(b, gain + 4, 0, NO_LANE, 0);
	sample_at(b, gain + 8, 0, NO_LANE, 0);
	assert_text(report_rows("--simd", "-S", "gain", "-i", builder_save(b, AS_FILE)),
		    "100.00% 4 0.00% - 75.00% 25-50% 0-50% kernels gain\n");
	/* With skid, the third is the multiplication's too, and the fourth that of a sum which overwrote its source. */
	b->events.items[0].attr.flags &= ~PRECISE;
	assert_text(report_rows("--simd", "-S", "gain", "-i", builder_save(b, AS_FILE)),
		    "100.00% 4 0.00% - 100.00% 25-100% 0-100% kernels gain\n");
}

TEST(rows_follow_the_sort_keys)
{
	const char *path = builder_save(recording_of(program(), LITTLE), AS_FILE);
	assert_text(report_rows("--simd", "-s", "dso", "-i", path),
		    "100.00% 8 50.00% 50.00% 75.00% 25.00% 12.50% kernels\n");
	assert_text(report_rows("--simd", "-s", "srcline,sym", "-S", "masked", "-i", path),
		    "80.00% 4 100.00% 50.00% 100.00% 25.00% 25.00% kernels.s:7 masked\n"
		    "20.00% 1 0.00% - 0.00% - - kernels.s:8 masked\n");
	assert_contains(run_perfsift("report", "--simd", "-s", "comm", "-i", path).err, "not by 'comm'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_have_the_lanes_of_the_manuals),
		cmocka_unit_test(a_finished_instruction_counts_unless_it_destroyed_its_mask),
		cmocka_unit_test(masks_and_operands_are_counted_by_function),
		cmocka_unit_test(filters_and_the_percent_limit_apply),
		cmocka_unit_test(legacy_xmm_bits_serve_and_gaps_are_told),
		cmocka_unit_test(a_recording_without_vectors_is_refused),
		cmocka_unit_test(an_operand_that_is_not_in_the_sample_makes_a_range),
		cmocka_unit_test(rows_follow_the_sort_keys),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
