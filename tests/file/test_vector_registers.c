/*
 * Generated recordings in the three published layouts. The bytes and the expected text are derived from the kernel
 * and perf patches (v4, v7 and v11); no recording by a kernel that has the feature was available.
 */
#include "support/builder.h"

#define AX_R16_SSP UINT64_C(0x10001000001)
#define AX_R16_EARLY_SSP UINT64_C(0x20001000001)

/* Fields are spelled as they lie in a little-endian file; spaces part them, so that each can be turned around. */
struct example {
	uint64_t mask;
	const char *attr_tail; /* from offset 136 */
	const char *counts;
};

static const struct example layout_a = {
	AX_R16_EARLY_SSP, "0100 0000 03000000 00000000 0200 0000 0300000000000000 0000000000000000 00000000 00000000",
	"0200 0200 0200 0100"
};
static const struct example layout_b = {
	AX_R16_SSP, "0000000000000000 0100 0200 00000000 03000000 00000000 0300000000000000 0000000000000000",
	"0200 0200 0200 0100"
};
static const struct example layout_c = {
	AX_R16_SSP, "0000000000000000 0100 0100 0200 0000 03000000 00000000 0300000000000000 0000000000000000",
	"0200000000000000 0200000000000000 0200000000000000 0100000000000000"
};

static void pack_fields(struct packer *packer, const char *spelling)
{
	for (size_t digits; (digits = strcspn(spelling, " ")); spelling += digits + (spelling[digits] == ' ')) {
		for (size_t at = 0; at < digits; at += 2)
			pack_u8(packer,
				(uint8_t)strtoul(textf("%.2s", spelling + (packer->big_endian ? digits - 2 - at : at)),
						 NULL, 16));
	}
}

/* A pipe with one sample, whose physical address comes out right only if the block before it was measured right. */
static const char *save_example(struct example example, enum byte_order order, struct words simd_words)
{
	AUTO(packer_free) struct packer file = { .big_endian = order == BIG };
	pack_words(&file, WORDS(FILE_MAGIC, PIPE_HEADER_SIZE));
	size_t start = pack_record_begin(&file, RECORD_FEATURE, 0);
	pack_words(&file, WORDS(FEATURE_E_MACHINE));
	pack_fields(&file, "3e000000 00000000");
	pack_record_end(&file, start);

	start = pack_record_begin(&file, RECORD_ATTR, 0);
	pack_fields(&file, "00000000 b0000000");
	pack_words(&file, WORDS(0, 1, 0xc0007, 0, 0, 0, 0, 0, 0, 0, 0, example.mask, 0, 0, 0, 0));
	pack_fields(&file, example.attr_tail);
	pack_record_end(&file, start);

	start = pack_record_begin(&file, RECORD_SAMPLE, MODE_USER);
	pack_words(&file, WORDS(0x401000, 0x6400000064, 1000000000, 6, 0x11, 0x1616, 0x7ffff7ff0ff8));
	pack_fields(&file, example.counts);
	pack_words(&file, simd_words);
	pack_u64(&file, 0x1234000);
	pack_record_end(&file, start);
	return write_bytes(textf("%s/example.data", temp_directory()), packer_bytes(&file));
}

#define EXAMPLE_WORDS WORDS(0xa0, 0xa1, 0xb0, 0xb1, 0xff, 3)
#define SCALAR_LINES ".... AX    0x0000000000000011\n.... R16   0x0000000000001616\n.... SSP   0x00007ffff7ff0ff8\n"
#define LAST_LINES ".... OPMASK[0] 0x00000000000000ff\n.... OPMASK[1] 0x0000000000000003\n .. phys_addr: 0x1234000\n"
#define EARLY_LINES                                                                                                    \
	"... SIMD ABI nr_vectors 2 vector_qwords 2 nr_pred 2 pred_qwords 1\n"                                          \
	".... XMM  [0] 0x00000000000000a0\n.... XMM  [0] 0x00000000000000a1\n"                                         \
	".... XMM  [1] 0x00000000000000b0\n.... XMM  [1] 0x00000000000000b1\n"

static void check_example(struct example example, const char *dump)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *path = save_example(example, order, EXAMPLE_WORDS);
		assert_contains(perfsift_output("report", "-D", "-i", path), dump);
		assert_text(perfsift_output("script", "-F", "iregs", "-i", path),
			    " ABI:6    AX:0x11   R16:0x1616   SSP:0x7ffff7ff0ff8   XMM[0][0]:0xa0   XMM[0][1]:0xa1   "
			    "XMM[1][0]:0xb0   XMM[1][1]:0xb1 OPMASK[0]:0xff OPMASK[1]:0x3 \n");
		assert_contains(perfsift_output("evlist", "-v", "-i", path),
				", sample_simd_regs_enabled: 1, sample_simd_pred_reg_qwords: 1, "
				"sample_simd_pred_reg_intr: 0x3, "
				"sample_simd_vec_reg_qwords: 2, sample_simd_vec_reg_intr: 0x3\n");
	}
}

TEST(layout_a_has_the_text_of_v4)
{
	check_example(layout_a, "... intr regs: mask 0x20001000001 ABI 64-bit\n" SCALAR_LINES EARLY_LINES LAST_LINES);
}

TEST(layout_b_has_the_text_of_v4)
{
	check_example(layout_b, "... intr regs: mask 0x10001000001 ABI 64-bit\n" SCALAR_LINES EARLY_LINES LAST_LINES);
}

TEST(layout_c_has_the_text_of_v11)
{
	check_example(layout_c, "... intr regs: mask 0x10001000001 ABI 64-bit SIMD\n" SCALAR_LINES
				"... SIMD ABI nr_vectors 2 vector_qwords 2 nr_pred 2  pred_qwords 1\n"
				".... XMM[0][0] 0x00000000000000a0\n.... XMM[0][1] 0x00000000000000a1\n"
				".... XMM[1][0] 0x00000000000000b0\n.... XMM[1][1] 0x00000000000000b1\n" LAST_LINES);
}

TEST(without_vectors_the_sample_tells_b_from_c)
{
	const char *only_enabled =
		"0000000000000000 0100 0000 0000 0000 00000000 00000000 0000000000000000 0000000000000000";
	struct example b = { AX_R16_SSP, only_enabled, "0000 0000 0000 0100" };
	struct example c = { AX_R16_SSP, only_enabled,
			     "0000000000000000 0000000000000000 0000000000000000 0000000000000000" };
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		assert_contains(perfsift_output("report", "-D", "-i", save_example(b, order, (struct words){ 0 })),
				SCALAR_LINES "... SIMD ABI nr_vectors 0 vector_qwords 0 nr_pred 0 pred_qwords 1\n .. "
					     "phys_addr: 0x1234000\n");
		assert_contains(perfsift_output("report", "-D", "-i", save_example(c, order, (struct words){ 0 })),
				SCALAR_LINES " .. phys_addr: 0x1234000\n");
	}
}

TEST(a_sample_may_hold_less_than_was_asked)
{
	struct example example = layout_a;
	example.counts = "0100 0200 0000 0000";
	assert_contains(perfsift_output("report", "-D", "-i", save_example(example, LITTLE, WORDS(0xa0, 0xa1))),
			".... XMM  [0] 0x00000000000000a1\n .. phys_addr: 0x1234000\n");
}

static void assert_refused(struct example example, const char *counts, struct words simd_words)
{
	example.counts = counts;
	struct outcome outcome = run_perfsift("script", "-F", "iregs", "-i", save_example(example, LITTLE, simd_words));
	assert_int_equal(outcome.status, 3);
	assert_text(outcome.out, "");
	assert_contains(outcome.err, "the SAMPLE record is too short");
}

TEST(counts_that_overrun_are_refused)
{
	assert_refused(layout_c, layout_c.counts, WORDS(0xa0));
	assert_refused(layout_a, "0300 0200 0000 0100", EXAMPLE_WORDS);
	assert_refused(layout_b, "0100 0400 0200 0100", EXAMPLE_WORDS);
	/* The product of these two is 0 in 64 bits. */
	assert_refused(layout_c, "0200000000000000 0000000000000080 0000000000000000 0100000000000000", EXAMPLE_WORDS);
}

static const char *lanes_of(const char *type, uint64_t low, uint64_t high)
{
	struct example example = layout_c;
	example.counts = "0100000000000000 0200000000000000 0100000000000000 0100000000000000";
	const char *text = perfsift_output("script", "-F", "iregs", textf("--lanes=%s", type), "-i",
					   save_example(example, BIG, WORDS(low, high, 5)));
	return strstr(text, "XMM");
}

TEST(lanes_are_shown_as_numbers)
{
	assert_text(lanes_of("f32", 0x3dcccccd3fc00000, 0x7fc0000080000000),
		    "XMM[0]:{1.5,0.1,-0,nan} OPMASK[0]:0x5 \n");
	assert_contains(lanes_of("f32", 0xff80000000000001, 0x4b7fffff3f800001),
			"{1.4013e-45,-inf,1.0000001,16777215}");
	assert_contains(lanes_of("f64", 0xc045000000000000, 0x3fd3333333333334), "{-42,0.30000000000000004}");
	assert_contains(lanes_of("i8", 0x7f80ff01, 2), "{1,-1,-128,127,0,0,0,0,2,0,0,0,0,0,0,0}");
	assert_contains(lanes_of("i16", 0x8000ffff0001, 2), "{1,-1,-32768,0,2,0,0,0}");
	assert_contains(lanes_of("i32", 0xffffffff00000001, 2), "{1,-1,2,0}");
	assert_contains(lanes_of("i64", BIT(63), 2), "{-9223372036854775808,2}");
	assert_int_equal(run_perfsift("script", "--lanes=f80").status, 2);
}

TEST(legacy_xmm_bits_make_one_register)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_REGS_USER, .sample_regs_user = 0x1c00000001);
	build_sample(b, 0, .pid = 1, .user_regs = { .values = WORDS(9, 1, 2, 3) });
	const char *path = builder_save(b, AS_FILE);
	assert_text(perfsift_output("script", "-F", "uregs", "-i", path),
		    " ABI:2    AX:0x9  XMM1:0x1  XMM1:0x2  XMM2:0x3 \n");
	assert_contains(perfsift_output("report", "-D", "--lanes=i64", "-i", path),
			".... XMM1  {1, 2}\n.... XMM2  0x0000000000000003\n");
}

TEST(names_come_from_the_files_architecture)
{
	struct builder *b = builder_new(LITTLE);
	b->arch = "aarch64";
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_REGS_USER, .sample_regs_user = BIT(30),
		    .simd_regs_enabled = 1, .simd_vec_reg_qwords = 2, .simd_vec_reg_user = 1);
	build_sample(
		b, 0, .pid = 1,
		.user_regs = {
			.abi = 6, .values = WORDS(9), .vector_count = 1, .vector_words = 2, .vectors = WORDS(1, 2) });
	assert_text(perfsift_output("script", "-F", "uregs", "-i", builder_save(b, AS_FILE)),
		    " ABI:6    lr:0x9 unknown[0][0]:0x1 unknown[0][1]:0x2 \n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layout_a_has_the_text_of_v4),
		cmocka_unit_test(layout_b_has_the_text_of_v4),
		cmocka_unit_test(layout_c_has_the_text_of_v11),
		cmocka_unit_test(without_vectors_the_sample_tells_b_from_c),
		cmocka_unit_test(a_sample_may_hold_less_than_was_asked),
		cmocka_unit_test(counts_that_overrun_are_refused),
		cmocka_unit_test(lanes_are_shown_as_numbers),
		cmocka_unit_test(legacy_xmm_bits_make_one_register),
		cmocka_unit_test(names_come_from_the_files_architecture),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
